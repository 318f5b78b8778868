# The agent is never sanitized: it must load into programs that are not.
if(SONDE_SANITIZE)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(sonde_agent_code OBJECT ${sources})
sonde_in_target(sonde_agent_code)
sonde_include_own_folder(sonde_agent_code agent)
target_include_directories(sonde_agent_code PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(sonde_agent_code PRIVATE -ftls-model=initial-exec -mprfchw)
target_link_libraries(sonde_agent_code PUBLIC sonde_unwind sonde_wire)
set_source_files_properties(freestanding.cpp PROPERTIES COMPILE_OPTIONS -ffreestanding)

# Two libraries of the same code, which differ in what they export.
add_custom_target(sonde_agent)
foreach(suffix "" -light)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports${suffix}.map)
  add_library(sonde-agent${suffix} SHARED)
  # initfirst: start before any other library's constructor can see the agent's variables.
  target_link_options(sonde-agent${suffix} PRIVATE -nostdlib
                      -Wl,-z,defs,-z,now,-z,initfirst,-z,nodelete
                      -Wl,-Bsymbolic-functions,--build-id,--version-script=${exports})
  target_link_libraries(sonde-agent${suffix} PRIVATE sonde_agent_code c)
  set_target_properties(sonde-agent${suffix} PROPERTIES LINK_DEPENDS ${exports}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/sonde)
  add_dependencies(sonde_agent sonde-agent${suffix})
  install(TARGETS sonde-agent${suffix} LIBRARY DESTINATION lib/sonde)
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/include/sonde.h DESTINATION include)
