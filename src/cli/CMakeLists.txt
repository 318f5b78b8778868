sonde_layer(cli USES capture formats render tui LIBRARIES CLI11::CLI11 EXCLUDE main.cpp)
set_source_files_properties(command_line.cpp record.cpp PROPERTIES
                            COMPILE_DEFINITIONS SONDE_VERSION="${PROJECT_VERSION}")

add_executable(sonde main.cpp)
target_link_libraries(sonde PRIVATE sonde_cli)
set_target_properties(sonde PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(TARGET sonde_agent)
  add_dependencies(sonde sonde_agent)
endif()
