# tpe::check: the library again, with the instrumentation, and the runtime that the instrumentation calls.

# A unit for each folder, as in src/check/BUILD.bazel.
add_library(tpe_check_runtime SHARED)
foreach(folder model src/engine src/judge src/check src/check/primitives src/check/program)
  file(GLOB tpe_files CONFIGURE_DEPENDS ${folder}/*.cc)
  set(tpe_unit "")
  foreach(file ${tpe_files})
    if(file MATCHES "/(allocation|c_strings|plain_access).cc$")
      target_sources(tpe_check_runtime PRIVATE ${file})
    else()
      string(APPEND tpe_unit "#include \"${file}\"\n")
    endif()
  endforeach()
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/${folder}_unit.cc CONTENT "${tpe_unit}")
  target_sources(tpe_check_runtime PRIVATE ${PROJECT_BINARY_DIR}/${folder}_unit.cc)
endforeach()
set(tpe_exports ${PROJECT_SOURCE_DIR}/src/check/exports.lds)
target_compile_features(tpe_check_runtime PRIVATE cxx_std_20)
target_compile_definitions(tpe_check_runtime PRIVATE TPE_CHECK TPE_CHECK_RUNTIME TPE_PLATFORM_NAME=checked)
target_compile_options(tpe_check_runtime PRIVATE -O2 -U_FORTIFY_SOURCE -Wp,-U_FORTIFY_SOURCE
  -fno-lto -fno-semantic-interposition -fno-sanitize=all)
target_include_directories(tpe_check_runtime PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tpe_check_runtime PRIVATE Boost::context ${TPE_BACKTRACE_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(tpe_check_runtime PRIVATE -fno-sanitize=all
  "LINKER:--version-script=${tpe_exports}" "LINKER:--exclude-libs,ALL")
set_target_properties(tpe_check_runtime PROPERTIES
  EXPORT_NAME check_runtime
  LINK_DEPENDS ${tpe_exports}
  CXX_VISIBILITY_PRESET default
  INTERPROCEDURAL_OPTIMIZATION OFF
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The flags are those of check.bzl, which gives the reasons.
file(READ check.bzl tpe_check_bzl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS check.bzl)
foreach(list FLAGS GCC_FLAGS GCC_CXX_FLAGS CLANG_FLAGS)
  string(REGEX MATCH "\n_${list} = \\[([^]]*)" tpe_flags "${tpe_check_bzl}")
  string(REGEX MATCHALL "\"-[^\"]*\"" tpe_flags "${CMAKE_MATCH_1}")
  string(REPLACE "\"" "" tpe_${list} "${tpe_flags}")
endforeach()

# -fsanitize=thread must not reach the linker.
add_library(tpe_check STATIC ${tpe_sources})
add_library(tpe::check ALIAS tpe_check)
target_compile_features(tpe_check PUBLIC cxx_std_20)
target_compile_definitions(tpe_check PUBLIC TPE_CHECK TPE_PLATFORM_NAME=checked)
target_compile_options(tpe_check PUBLIC ${tpe_FLAGS}
  "$<$<OR:$<COMPILE_LANG_AND_ID:C,GNU>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:${tpe_GCC_FLAGS}>"
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:${tpe_GCC_CXX_FLAGS}>"
  "$<$<OR:$<COMPILE_LANG_AND_ID:C,Clang>,$<COMPILE_LANG_AND_ID:CXX,Clang>>:${tpe_CLANG_FLAGS}>")
target_include_directories(tpe_check PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tpe_check PUBLIC tpe_check_runtime Threads::Threads)
set_target_properties(tpe_check PROPERTIES
  EXPORT_NAME check
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  POSITION_INDEPENDENT_CODE ON
  INTERPROCEDURAL_OPTIMIZATION OFF)

add_library(tpe_check_main STATIC src/check/main/start.cc)
add_library(tpe::check_main ALIAS tpe_check_main)
target_compile_features(tpe_check_main PRIVATE cxx_std_20)
target_compile_options(tpe_check_main PRIVATE -fno-exceptions -fno-sanitize=all)
target_include_directories(tpe_check_main PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tpe_check_main INTERFACE tpe_check)
set_target_properties(tpe_check_main PROPERTIES
  EXPORT_NAME check_main
  POSITION_INDEPENDENT_CODE ON
  INTERPROCEDURAL_OPTIMIZATION OFF)

if(TPE_INSTALL)
  install(TARGETS tpe_check tpe_check_main tpe_check_runtime EXPORT tpeTargets)

  # For a build by hand, as `g++ @gcc.flags`.
  string(JOIN "\n" tpe_flags ${tpe_FLAGS} ${tpe_GCC_FLAGS} ${tpe_GCC_CXX_FLAGS})
  file(WRITE ${PROJECT_BINARY_DIR}/gcc.flags "${tpe_flags}\n")
  string(JOIN "\n" tpe_flags ${tpe_FLAGS} ${tpe_CLANG_FLAGS})
  file(WRITE ${PROJECT_BINARY_DIR}/clang.flags "${tpe_flags}\n")

  # For the wrappers. gcc's driver would link ThreadSanitizer if it saw that flag, and C takes none of those for C++.
  string(JOIN "\n" tpe_flags ${tpe_FLAGS} ${tpe_GCC_FLAGS})
  string(REPLACE "-fsanitize=thread\n" "" tpe_flags "${tpe_flags}")
  file(WRITE ${PROJECT_BINARY_DIR}/gcc-driver.flags "${tpe_flags}\n")
  string(JOIN " " tpe_cxx_flags ${tpe_GCC_CXX_FLAGS})
  file(WRITE ${PROJECT_BINARY_DIR}/gcc.specs "*cc1:\n+ -fsanitize=thread\n\n*cc1plus:\n+ ${tpe_cxx_flags}\n\n")
  install(FILES ${PROJECT_BINARY_DIR}/gcc.flags ${PROJECT_BINARY_DIR}/clang.flags
    ${PROJECT_BINARY_DIR}/gcc-driver.flags ${PROJECT_BINARY_DIR}/gcc.specs DESTINATION ${CMAKE_INSTALL_DATADIR}/tpe)

  foreach(folder LIBDIR INCLUDEDIR DATADIR)
    file(RELATIVE_PATH tpe_bin_to_${folder} ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_${folder}})
  endforeach()
  configure_file(src/check/main/compiler.sh compiler.sh @ONLY)
  foreach(name tpe-cc tpe-c++)
    install(PROGRAMS ${PROJECT_BINARY_DIR}/compiler.sh DESTINATION ${CMAKE_INSTALL_BINDIR} RENAME ${name})
  endforeach()
else()
  # A project that only uses the pool does not pay for compiling these.
  set_target_properties(tpe_check tpe_check_main tpe_check_runtime PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
