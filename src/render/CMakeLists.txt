sonde_layer(render USES analysis LIBRARIES ZLIB::ZLIB)

# The flame graph's script becomes a raw string literal. An edit to it runs CMake again.
file(READ export/flame.js flame_script)
file(CONFIGURE OUTPUT generated/flame_script.inc CONTENT [[R"js(@flame_script@)js"]] @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS export/flame.js)
target_include_directories(sonde_render PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
