# The settings of CPack. scripts/package runs it: a portable build makes the tarball, and any other
# makes the .deb.
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler and memory debugger for native Linux programs")
set(CPACK_PACKAGE_DESCRIPTION
    "Sonde shows where the time and memory of a C, C++ or Rust program go, in one
run and with no rebuild. It records CPU samples and every allocation, finds
leaks, and names the lines of the program's own source. It can also count
instructions, calls and cache misses exactly, and find invalid accesses and
uninitialised values.")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_SONDE_STRIP ${CMAKE_STRIP})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/strip.cmake)

if(SONDE_PORTABLE)
  # The build runs the program, to write its man pages. Installing removes the run path.
  set_target_properties(sonde PROPERTIES BUILD_RPATH ${SONDE_PORTABLE}/conda/lib)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME sonde-${PROJECT_VERSION}-linux-x86_64)
  set(CPACK_SONDE_PORTABLE ${SONDE_PORTABLE})
  list(APPEND CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/finish_tarball.cmake)
else()
  set(CPACK_GENERATOR DEB)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
  set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The Sonde authors" CACHE STRING "The .deb's maintainer")
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  # dpkg-shlibdeps reads every ELF file, so the modules' libraries are among the dependencies.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, libdebuginfod1")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "graphviz, less, libc6-dbg, xdg-utils")
  list(APPEND CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/finish_deb.cmake)
endif()
include(CPack)
