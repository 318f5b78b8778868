sonde_layer(profile USES base)
