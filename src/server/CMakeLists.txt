sonde_layer(server USES formats render EXCLUDE http/listener.cpp bundle.cpp
            LIBRARIES ${DEFLATE_LIBRARY} ${MD_LIBRARY})

# The page's script and style. An object of their own keeps an edit to them from compiling the layer.
set(bundle_folder ${CMAKE_CURRENT_BINARY_DIR}/bundle)
set(bundle ${bundle_folder}/viewer.js ${bundle_folder}/viewer.css)
file(GLOB_RECURSE viewer_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/viewer/*)
add_custom_command(OUTPUT ${bundle} COMMENT "Bundling the viewer" VERBATIM
                   COMMAND ${PROJECT_SOURCE_DIR}/scripts/bundle ${bundle_folder}
                   COMMAND ${CMAKE_COMMAND} -E touch_nocreate ${bundle}
                   DEPENDS ${viewer_sources} ${PROJECT_SOURCE_DIR}/scripts/bundle
                           ${PROJECT_SOURCE_DIR}/package-lock.json ${PROJECT_SOURCE_DIR}/tsconfig.json)
add_library(sonde_bundle STATIC bundle.cpp)
sonde_include_own_folder(sonde_bundle server)
target_compile_definitions(sonde_bundle PRIVATE SONDE_BUNDLE_FOLDER="${bundle_folder}")
set_source_files_properties(bundle.cpp PROPERTIES OBJECT_DEPENDS "${bundle}")
target_link_libraries(sonde_server PRIVATE sonde_bundle)

# http/listener.h says why this is a library of its own.
add_library(sonde-http MODULE http/listener.cpp)
target_link_libraries(sonde-http PRIVATE PkgConfig::httplib Threads::Threads)
set_target_properties(sonde-http PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/sonde)
install(TARGETS sonde-http LIBRARY DESTINATION lib/sonde)
