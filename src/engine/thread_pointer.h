// The register through which a thread finds its thread-local storage, errno and pthread_self(). A fiber that borrows
// another thread's is that thread, as far as the C and C++ libraries can tell.
#pragma once

namespace tpe::engine {

void* thread_pointer() noexcept;

// Only on x86-64.
void set_thread_pointer(void* pointer) noexcept;

}  // namespace tpe::engine
