# Builds the library, and tpe::check. The tests and the audit are Bazel's.
cmake_minimum_required(VERSION 3.16)

file(STRINGS MODULE.bazel tpe_version_line REGEX "^ +version = ")
string(REGEX MATCH "[0-9.]+" tpe_version "${tpe_version_line}")
project(tpe VERSION ${tpe_version} DESCRIPTION "Java's ThreadPoolExecutor in C++20" LANGUAGES CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_package(Threads REQUIRED)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  option(TPE_INSTALL "Install tpe" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release)
  endif()
else()
  option(TPE_INSTALL "Install tpe" OFF)
endif()

file(GLOB_RECURSE tpe_sources CONFIGURE_DEPENDS src/tpe/*.cc)
add_library(tpe ${tpe_sources})
add_library(tpe::tpe ALIAS tpe)
target_compile_features(tpe PUBLIC cxx_std_20)
target_compile_options(tpe PRIVATE -fno-semantic-interposition) # or nothing could be inlined under -fPIC
target_link_libraries(tpe PUBLIC Threads::Threads)
target_include_directories(tpe PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# The headers inline some of the internals, so only the source interface is stable from one minor version to the next.
set_target_properties(tpe PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  UNITY_BUILD ON # far quicker to build, and calls between the files can be inlined
  UNITY_BUILD_BATCH_SIZE 0
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The headers mark nothing for export, so a shared library must not take a project's hidden visibility.
if(BUILD_SHARED_LIBS)
  set_target_properties(tpe PROPERTIES CXX_VISIBILITY_PRESET default VISIBILITY_INLINES_HIDDEN OFF)
endif()

if(NOT DEFINED TPE_CHECK OR TPE_CHECK)
  find_package(Boost CONFIG QUIET COMPONENTS context)
  find_library(TPE_BACKTRACE_LIBRARY libbacktrace.a HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
endif()
if(TARGET Boost::context AND TPE_BACKTRACE_LIBRARY AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(tpe_can_check ON)
endif()
option(TPE_CHECK "Build tpe::check" ${tpe_can_check})
if(TPE_CHECK AND NOT tpe_can_check)
  message(FATAL_ERROR "TPE_CHECK needs x86-64, Boost.Context (libboost-context-dev) and gcc's libbacktrace.a")
elseif(TPE_CHECK)
  include(src/cmake/check.cmake)
endif()

if(TPE_INSTALL)
  set(tpe_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tpe)
  install(TARGETS tpe EXPORT tpeTargets)
  install(DIRECTORY src/tpe DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} FILES_MATCHING PATTERN "*.h")
  install(EXPORT tpeTargets NAMESPACE tpe:: DESTINATION ${tpe_package_dir})
  write_basic_package_version_file(tpeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
  install(FILES src/cmake/tpeConfig.cmake ${PROJECT_BINARY_DIR}/tpeConfigVersion.cmake DESTINATION ${tpe_package_dir})

  # Relative to the file itself, so that it stays right under `cmake --install --prefix`.
  file(RELATIVE_PATH tpe_pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(src/cmake/tpe.pc.in tpe.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/tpe.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
