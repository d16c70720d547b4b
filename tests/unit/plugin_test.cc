// This program and its plugin each link the library statically.
#include <dlfcn.h>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

template <class Signature>
Signature& from_plugin(const char* name) {
  void* const plugin = dlopen("tests/unit/plugin.so", RTLD_NOW);
  CHECK(plugin != nullptr);
  return *reinterpret_cast<Signature*>(dlsym(plugin, name));
}

TEST(a_pool_or_a_task_of_another_copy_of_the_library_is_refused_and_each_copy_works_alone) {
  ThreadPoolExecutor pool;
  CHECK_CONTAINS(message_of<std::logic_error>([&] { from_plugin<void(ThreadPoolExecutor&)>("submit_to")(pool); }),
                 "this pool was made by another copy of the library");
  Task task;
  from_plugin<void(Task&)>("make_task")(task);
  CHECK_CONTAINS(message_of<std::logic_error>([&] { task(); }), "this task was made by another copy");
  CHECK_CONTAINS(message_of<std::logic_error>([&] { pool.execute(std::move(task)); }),
                 "this task was made by another copy");
  CHECK_EQUAL(from_plugin<int()>("use_own_pool")(), 42);
  CHECK_EQUAL(pool.submit([] { return 7; }).get(), 7);
}

}  // namespace
}  // namespace tpe::testing
