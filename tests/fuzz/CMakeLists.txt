# Only Clang's sanitizer builds can link it. The others list it for clang-tidy and scripts/test.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzz_tests EXCLUDE_FROM_ALL ${sources})
sonde_join_sources(fuzz_tests ${sources})
target_include_directories(fuzz_tests PRIVATE ..)
target_link_libraries(fuzz_tests PRIVATE sonde_capture sonde_server
                      $<IF:$<TARGET_EXISTS:sonde_cli_files>,sonde_cli_files,sonde_cli>)
if(SONDE_SANITIZE)
  # What the targets themselves reach is of no interest.
  target_compile_options(fuzz_tests PRIVATE -O0 -fno-sanitize=fuzzer-no-link)
  target_link_options(fuzz_tests PRIVATE -fsanitize=fuzzer)
  add_dependencies(unit_tests fuzz_tests)
endif()

add_test(NAME unit/fuzz COMMAND ${PROJECT_SOURCE_DIR}/scripts/fuzz --short $<TARGET_FILE:fuzz_tests>)
set_tests_properties(unit/fuzz PROPERTIES PROCESSORS 2 COST 100)
