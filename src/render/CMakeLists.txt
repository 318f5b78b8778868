sonde_layer(render USES analysis)
