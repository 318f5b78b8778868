sonde_layer(formats USES store symbols LIBRARIES ${BZIP2_LIBRARY} nlohmann_json::nlohmann_json)
