# tpe::check: the library again, with the instrumentation, and the runtime that the instrumentation calls.

file(GLOB_RECURSE tpe_runtime_sources CONFIGURE_DEPENDS src/check/runtime/*.cc src/sim/*.cc model/*.cc)
add_library(tpe_check_runtime SHARED ${tpe_runtime_sources} src/check/pool_judge.cc)
set(tpe_exports ${PROJECT_SOURCE_DIR}/src/check/runtime/exports.lds)
target_compile_features(tpe_check_runtime PRIVATE cxx_std_20)
target_compile_definitions(tpe_check_runtime PRIVATE TPE_CHECK TPE_CHECK_RUNTIME TPE_PLATFORM_NAME=checked)
target_compile_options(tpe_check_runtime PRIVATE -O2 -U_FORTIFY_SOURCE -fno-semantic-interposition -fno-sanitize=all)
target_include_directories(tpe_check_runtime PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tpe_check_runtime PRIVATE Boost::context ${TPE_BACKTRACE_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(tpe_check_runtime PRIVATE src/check/runtime/call.h)
target_link_options(tpe_check_runtime PRIVATE -fno-sanitize=all "LINKER:--version-script=${tpe_exports}")
set_target_properties(tpe_check_runtime PROPERTIES
  EXPORT_NAME check_runtime
  LINK_DEPENDS ${tpe_exports}
  CXX_VISIBILITY_PRESET default
  INTERPROCEDURAL_OPTIMIZATION OFF
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The flags are those of check.bzl, which gives the reasons. -fsanitize=thread must not reach the linker.
add_library(tpe_check STATIC ${tpe_sources})
add_library(tpe::check ALIAS tpe_check)
target_compile_features(tpe_check PUBLIC cxx_std_20)
target_compile_definitions(tpe_check PUBLIC TPE_CHECK TPE_PLATFORM_NAME=checked)
target_compile_options(tpe_check PUBLIC -fsanitize=thread -g -U_FORTIFY_SOURCE "$<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>")
target_include_directories(tpe_check PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_precompile_headers(tpe_check PRIVATE src/tpe/tpe.h)
target_link_libraries(tpe_check PUBLIC tpe_check_runtime Threads::Threads)
set_target_properties(tpe_check PROPERTIES
  EXPORT_NAME check
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  POSITION_INDEPENDENT_CODE ON
  INTERPROCEDURAL_OPTIMIZATION OFF)

if(TPE_INSTALL)
  install(TARGETS tpe_check tpe_check_runtime EXPORT tpeTargets)
else()
  # A project that only uses the pool does not pay for compiling these.
  set_target_properties(tpe_check tpe_check_runtime PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
