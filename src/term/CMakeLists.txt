hiwater_layer(term COLD INCLUDES base)
