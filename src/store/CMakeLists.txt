sonde_layer(store USES profile LIBRARIES PkgConfig::zstd ZLIB::ZLIB)
