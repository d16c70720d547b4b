// What a user's project would be. .ci/consumers builds it in each supported way.
#include <iostream>

#include "tpe/tpe.h"

int main() try {
  tpe::ThreadPoolExecutor pool(tpe::fixed_pool(2));
  const auto is_in_a_task = [](const std::stop_token& token) { return token.stop_possible() ? 21 : 0; };
  std::cout << pool.submit(is_in_a_task).get() + tpe::invoke_any(pool, std::vector{is_in_a_task}) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
