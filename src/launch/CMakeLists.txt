hiwater_layer(launch INCLUDES base probe)
