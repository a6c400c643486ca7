hiwater_layer(job INCLUDES base stats record)
