# The agent is never sanitized: it must load into programs that are not.
if(SONDE_SANITIZE)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(sonde_agent SHARED ${sources})
sonde_in_target(sonde_agent)
sonde_include_own_folder(sonde_agent agent)
target_compile_options(sonde_agent PRIVATE -ftls-model=initial-exec -mprfchw)
set_source_files_properties(freestanding.cpp PROPERTIES COMPILE_OPTIONS -ffreestanding)
# initfirst: start before any other library's constructor can see the agent's variables.
target_link_options(sonde_agent PRIVATE -nostdlib -Wl,-z,defs,-z,now,-z,initfirst,-z,nodelete
                    -Wl,--build-id,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(sonde_agent PRIVATE sonde_unwind sonde_wire c)
set_target_properties(sonde_agent PROPERTIES
  OUTPUT_NAME sonde-agent
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/sonde
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS sonde_agent LIBRARY DESTINATION lib/sonde)
