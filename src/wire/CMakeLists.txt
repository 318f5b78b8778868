sonde_layer(wire)
sonde_in_target(sonde_wire)
