# The toolchain file of the tarball's build. SONDE_PORTABLE is the folder in which scripts/package
# has put conda-forge's compiler and libraries (conda), and the few that come from Debian (debian).
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SONDE_PORTABLE)
set(conda ${SONDE_PORTABLE}/conda)
set(debian ${SONDE_PORTABLE}/debian)

set(CMAKE_C_COMPILER ${conda}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${conda}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_SYSROOT ${conda}/x86_64-conda-linux-gnu/sysroot)

# The host's own headers and libraries would need the host's glibc.
set(CMAKE_PREFIX_PATH ${conda} ${debian})
set(CMAKE_FIND_ROOT_PATH ${conda} ${debian})
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ENV{PKG_CONFIG_LIBDIR} ${conda}/lib/pkgconfig)
set(ENV{PKG_CONFIG_PATH} "")
# This is the half of ncurses that conda-forge's libncursesw uses.
set(TERMINFO_LIBRARY ${conda}/lib/libtinfow.so CACHE FILEPATH "")

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
# The ordinary build is the one that heeds warnings. This compiler raises false ones of its own.
string(JOIN " " CMAKE_CXX_FLAGS_INIT -w
       "-isystem \"${debian}/include\"" "-isystem \"${conda}/include\""
       "-include \"${CMAKE_CURRENT_LIST_DIR}/older_glibc.h\"" "\"-ffile-prefix-map=${root}/=\"")
# The compiler's own specs would give every file a run path, the agent too.
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
      "\"-specs=${SONDE_PORTABLE}/gcc.specs\" \"-Wl,--as-needed,-rpath-link,${conda}/lib\"")
endforeach()
