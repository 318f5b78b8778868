sonde_layer(formats USES store symbols)
