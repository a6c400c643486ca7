hiwater_layer(measure INCLUDES base record probe launch)
