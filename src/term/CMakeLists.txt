hiwater_layer(term INCLUDES base)
