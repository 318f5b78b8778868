# What `cmake --install` adds to the files that the layers install. Sonde looks in bin/../lib/sonde
# and nowhere else, so the folders are fixed and the tree can be moved.
install(TARGETS sonde RUNTIME DESTINATION bin)
# src/cli/CMakeLists.txt says why the link is a hard one.
install(CODE [[
  set(name "${CMAKE_INSTALL_PREFIX}/bin/sonde-valgrind")
  message(STATUS "Installing: $ENV{DESTDIR}${name}")
  file(CREATE_LINK "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/sonde" "$ENV{DESTDIR}${name}"
       COPY_ON_ERROR)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${name}")
]])

# sonde.h, for find_package(sonde) and pkg-config. Neither file holds the prefix.
add_library(sonde_header INTERFACE)
set_target_properties(sonde_header PROPERTIES EXPORT_NAME sonde)
install(TARGETS sonde_header EXPORT sonde INCLUDES DESTINATION include)
install(EXPORT sonde NAMESPACE sonde:: FILE sonde-config.cmake DESTINATION share/cmake/sonde)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(sonde-config-version.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
configure_file(packaging/sonde.pc.in sonde.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/sonde-config-version.cmake DESTINATION share/cmake/sonde)
install(FILES ${PROJECT_BINARY_DIR}/sonde.pc DESTINATION share/pkgconfig)

# The manual keeps its shape, so that its links work.
set(manual share/doc/sonde)
install(FILES README.md LICENSE NOTICES.md DESTINATION ${manual})
install(FILES CONTRIBUTING.md DESTINATION ${manual} OPTIONAL)
install(DIRECTORY docs examples DESTINATION ${manual})

# The licences of the code that is compiled into Sonde, as the packages that supplied it state them.
foreach(package libabsl-dev libbz2-dev libcli11-dev libcpp-httplib-dev libdeflate-dev libfmt-dev
        libiberty-dev liblzma-dev libmd-dev libncurses-dev libprotozero-dev libtomlplusplus-dev
        libzydis-dev nlohmann-json3-dev)
  string(REGEX REPLACE "-dev$" ".txt" name ${package})
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${manual}/licences RENAME ${name}
          OPTIONAL)
endforeach()
install(FILES ${PROJECT_BINARY_DIR}/src/server/bundle/notices.txt DESTINATION ${manual}/licences
        RENAME viewer.txt)
