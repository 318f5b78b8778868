sonde_layer(cli USES capture formats render push server tui EXCLUDE main.cpp
            LIBRARIES CLI11::CLI11 tomlplusplus::tomlplusplus)
file(CONFIGURE OUTPUT generated/version.h CONTENT [[#define SONDE_VERSION "@PROJECT_VERSION@"]] @ONLY)
target_include_directories(sonde_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_executable(sonde main.cpp)
target_link_libraries(sonde PRIVATE sonde_cli)
set_target_properties(sonde PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The same program under a second name. The link is a hard one, so that it keeps its name when a
# tool resolves its path.
set(valgrind ${PROJECT_BINARY_DIR}/bin/sonde-valgrind)
add_custom_command(TARGET sonde POST_BUILD BYPRODUCTS ${valgrind}
                   COMMAND ln -f $<TARGET_FILE:sonde> ${valgrind} ||
                           cp -f $<TARGET_FILE:sonde> ${valgrind})
add_dependencies(sonde sonde-http sonde-curl)
if(TARGET sonde_agent)
  add_dependencies(sonde sonde_agent)
endif()
if(TARGET sonde_translator)
  add_dependencies(sonde sonde_translator)
endif()
