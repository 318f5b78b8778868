sonde_layer(unwind)
sonde_in_target(sonde_unwind)
