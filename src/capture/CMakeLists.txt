sonde_layer(capture USES store symbols unwind wire)
