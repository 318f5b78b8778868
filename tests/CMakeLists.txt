find_package(GTest REQUIRED)

# PROCESSORS counts half cores here: see scripts/test.

# The commands are tested end to end. Unit tests and fuzzers need only these files of theirs, and
# building the rest, with the terminal view, would lengthen the sanitizer build.
if(SONDE_SANITIZE)
  set(sources allocator_options.cpp choice.cpp console.cpp export_formats.cpp graphviz.cpp
      input.cpp input_files.cpp listings.cpp output_file.cpp summing.cpp view_options.cpp)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/cli/)
  add_library(sonde_cli_files STATIC ${sources})
  target_include_directories(sonde_cli_files PUBLIC ${PROJECT_BINARY_DIR}/layers/cli)
  target_link_libraries(sonde_cli_files PUBLIC sonde_formats sonde_render)
  set_target_properties(sonde_cli_files PROPERTIES UNITY_BUILD ON)
endif()

# One program for each layer: tests/unit/LAYER/*.cpp makes LAYER_tests.
add_custom_target(unit_tests)
file(GLOB layers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(layer ${layers})
  file(GLOB sources CONFIGURE_DEPENDS unit/${layer}/*.cpp)
  if(sources AND TARGET sonde_${layer})
    add_executable(${layer}_tests ${sources})
    sonde_join_sources(${layer}_tests ${sources})
    target_include_directories(${layer}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    set(tested $<IF:$<TARGET_EXISTS:sonde_${layer}_files>,sonde_${layer}_files,sonde_${layer}>)
    # All link fmt, since a precompiled header needs the same definitions everywhere.
    target_link_libraries(${layer}_tests PRIVATE ${tested} GTest::gmock_main fmt::fmt)
    target_compile_options(${layer}_tests PRIVATE -O0) # They take longer to build than to run.
    if(NOT first_tests)
      set(first_tests ${layer}_tests)
      target_precompile_headers(${first_tests} PRIVATE <gmock/gmock.h> <algorithm>
                                <random> <span>)
    else()
      target_precompile_headers(${layer}_tests REUSE_FROM ${first_tests})
    endif()
    add_dependencies(unit_tests ${layer}_tests)
    add_test(NAME unit/${layer} COMMAND ${layer}_tests --gtest_brief=1)
    set_tests_properties(unit/${layer} PROPERTIES PROCESSORS 2)
  endif()
endforeach()

add_subdirectory(fuzz)

# Each tests/e2e/test_NAME.py is the test e2e/NAME. A sanitizer's runtime cannot be preloaded into
# other programs, so they need the ordinary build.
if(NOT SONDE_SANITIZE)
  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  file(GLOB scripts CONFIGURE_DEPENDS e2e/test_*.py)
  foreach(script ${scripts})
    string(REGEX REPLACE ".*/test_(.*)\\.py" "e2e/\\1" name ${script})
    add_test(NAME ${name} COMMAND Python3::Interpreter -B ${script} -v)
    set_tests_properties(${name} PROPERTIES TIMEOUT 900 PROCESSORS 2
                         ENVIRONMENT SONDE=${PROJECT_BINARY_DIR}/bin/sonde)
  endforeach()
  # One process runs all of tests/browser, so that they share a browser and their recordings.
  find_program(NODE_PROGRAM node REQUIRED)
  add_test(NAME e2e/viewer COMMAND ${NODE_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/browser/all.js)
  set_tests_properties(e2e/viewer PROPERTIES TIMEOUT 900 PROCESSORS 2 COST 100
                       ENVIRONMENT SONDE=${PROJECT_BINARY_DIR}/bin/sonde)
  # The longest start first, so that no core waits at the end. A new build knows no times.
  set_tests_properties(e2e/translator PROPERTIES COST 200)
  set_tests_properties(e2e/translator_applications e2e/translator_instructions e2e/transparency
                       e2e/valgrind PROPERTIES COST 50)
  # These mostly sleep, so scripts/test runs one of them beside a busy test on each core.
  set_tests_properties(e2e/endings e2e/services e2e/stacks e2e/stat e2e/surroundings e2e/wall
                       PROPERTIES PROCESSORS 1)
  # It asserts that no sample is lost, which needs a core for the recorder.
  set_tests_properties(e2e/cpu PROPERTIES RUN_SERIAL TRUE)
endif()
