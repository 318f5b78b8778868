sonde_layer(analysis USES profile)
