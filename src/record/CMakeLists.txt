hiwater_layer(record INCLUDES base stats)
