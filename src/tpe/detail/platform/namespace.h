// The library is compiled once for each platform. On any but the real one it lives in an inline namespace, so that code
// compiled for one platform cannot be linked by mistake with the library of another. The real one has none, since
// programs may declare tpe's classes themselves.
#pragma once

#ifdef TPE_PLATFORM_NAME
#define TPE_NAMESPACE tpe::inline TPE_PLATFORM_NAME
#else
#define TPE_NAMESPACE tpe
#endif
