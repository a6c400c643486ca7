hiwater_layer(stats)
