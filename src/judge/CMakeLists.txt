hiwater_layer(judge INCLUDES base stats record)
