# Every outside library. docs/architecture.md gives each one's licence and how it is linked.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_path(DWARF_INCLUDE_DIR dwarf.h REQUIRED) # From elfutils: only the format's constants.
# Static where possible, since each shared library adds to the time that Sonde takes to start.
find_library(DEFLATE_LIBRARY NAMES libdeflate.a deflate REQUIRED)
find_library(LZMA_LIBRARY NAMES liblzma.a lzma REQUIRED)
find_library(MD_LIBRARY NAMES libmd.a md REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
