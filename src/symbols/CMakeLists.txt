sonde_layer(symbols USES profile unwind LIBRARIES PkgConfig::elfutils ZLIB::ZLIB PkgConfig::zstd ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
