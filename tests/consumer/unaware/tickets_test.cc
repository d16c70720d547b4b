#include "tickets.h"

#include <gtest/gtest.h>

#include <thread>

TEST(Tickets, BeginAtZero) { EXPECT_EQ(take_ticket(), 0); }

TEST(Tickets, Differ) {
  int others = 0;
  std::thread other([&] { others = take_ticket(); });
  const int own = take_ticket();
  other.join();
  EXPECT_NE(own, others);
}
