hiwater_layer(formats INCLUDES base stats record job)
