cmake_minimum_required(VERSION 3.25)
project(sonde VERSION 0.1.0 LANGUAGES C CXX)

option(SONDE_TESTS "Build the tests" OFF)
option(SONDE_SANITIZE "Build the libraries and unit tests with AddressSanitizer and UBSan" OFF)
option(SONDE_FUZZ "With SONDE_SANITIZE: optimise, and trace coverage for libFuzzer" OFF)
option(SONDE_QUICK "Leave the layers that read recordings unoptimised, to build them sooner" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Line tables let Sonde profile itself. Its own checks throw, so NDEBUG drops only Abseil's.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")

# Warnings are errors with CI's compilers. Another one's new warning must not stop a user's build.
if("${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" MATCHES "^(GNU 12|Clang 14)\\.")
  set(strictness -Werror)
endif()
# GCC 12 raises -Wrestrict on correct uses of std::string (GCC bug 105651).
add_compile_options(-Wall -Wextra -Wshadow ${strictness} -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
if(SONDE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1 -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  add_link_options(-fsanitize=address,undefined $<$<CXX_COMPILER_ID:Clang>:-fuse-ld=lld>)
endif()

if(SONDE_FUZZ)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -DNDEBUG -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(SONDE_QUICK)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1 -D_GLIBCXX_ASSERTIONS")
  add_link_options(-fuse-ld=lld)
endif()

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

# In the order that data flows. A layer can use only those before it.
foreach(layer base profile unwind wire agent translator symbols store capture analysis formats
        render push server tui cli)
  add_subdirectory(src/${layer})
endforeach()

include(cmake/install.cmake)
include(packaging/cpack.cmake)

if(SONDE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
