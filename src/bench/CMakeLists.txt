hiwater_layer(bench INCLUDES base stats record probe measure)
