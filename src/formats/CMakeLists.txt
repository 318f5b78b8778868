sonde_layer(formats USES store symbols LIBRARIES ${BZIP2_LIBRARY} nlohmann_json::nlohmann_json)
# GCC takes a source file that is compiled with others for a header.
target_compile_options(sonde_formats PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
