#pragma once

namespace prebuilt {

// Counts under a lock, in a file that is compiled without the instrumentation.
void count_unseen();

// Two threads race there, and take no lock.
void race_unseen();

}  // namespace prebuilt
