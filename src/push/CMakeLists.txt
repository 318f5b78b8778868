sonde_layer(push USES formats render EXCLUDE curl/transport.cpp
            LIBRARIES ${MD_LIBRARY} Threads::Threads)

# curl/transport.h says why this is a library of its own.
add_library(sonde-curl MODULE curl/transport.cpp)
target_link_libraries(sonde-curl PRIVATE PkgConfig::curl)
set_target_properties(sonde-curl PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/sonde)
install(TARGETS sonde-curl LIBRARY DESTINATION lib/sonde)
