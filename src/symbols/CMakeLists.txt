sonde_layer(symbols USES profile unwind
            LIBRARIES ZLIB::ZLIB PkgConfig::zstd ${DEFLATE_LIBRARY} ${LZMA_LIBRARY}
                      ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
