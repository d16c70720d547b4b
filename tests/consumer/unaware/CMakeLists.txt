cmake_minimum_required(VERSION 3.16)
project(unaware LANGUAGES C CXX)

find_package(GTest REQUIRED)
include(GoogleTest)
enable_testing()

add_library(tickets SHARED tickets.c)
add_executable(tickets_test tickets_test.cc)
target_link_libraries(tickets_test PRIVATE tickets GTest::gtest_main)
gtest_discover_tests(tickets_test)
