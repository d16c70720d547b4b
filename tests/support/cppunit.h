// CppUnit tests as free functions, and a main that runs them: all, or those named on the command line.
#pragma once

#include <cppunit/TestAssert.h>

#include <string>

namespace tpe::testing {

bool add_test(const char* name, void (*body)()) noexcept;

// The message of the `Exception` that `action` throws. Fails the test if it throws none.
template <class Exception, class Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Exception& exception) {
    return exception.what();
  }
  CPPUNIT_FAIL("expected an exception");
  return {};
}

}  // namespace tpe::testing

#define TEST(name)                                                    \
  void name();                                                        \
  const bool name##_added = ::tpe::testing::add_test(#name, &(name)); \
  void name()

#define CHECK(...) CPPUNIT_ASSERT((__VA_ARGS__))
#define CHECK_EQUAL(actual, ...) CPPUNIT_ASSERT_EQUAL(std::decay_t<decltype(actual)>(__VA_ARGS__), actual)
#define CHECK_THROWS(Exception, ...) CPPUNIT_ASSERT_THROW((void)(__VA_ARGS__), Exception)

#define CHECK_CONTAINS(text, part)                                                 \
  do {                                                                             \
    const std::string& whole = (text);                                             \
    CPPUNIT_ASSERT_MESSAGE("in: " + whole, whole.find(part) != std::string::npos); \
  } while (false)
