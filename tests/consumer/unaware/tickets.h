#pragma once

#ifdef __cplusplus
extern "C"
#endif
    int
    take_ticket(void);  // NOLINT(modernize-redundant-void-arg): it is C's too
