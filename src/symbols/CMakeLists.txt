sonde_layer(symbols USES profile unwind
            LIBRARIES ZLIB::ZLIB PkgConfig::zstd ${DEFLATE_LIBRARY} ${LZMA_LIBRARY}
                      ${IBERTY_LIBRARY} ${MD_LIBRARY} ${ZYDIS_LIBRARY} ${CMAKE_DL_LIBS})
