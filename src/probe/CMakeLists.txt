hiwater_layer(probe INCLUDES base record LINKS hiwater_opencl_headers)
