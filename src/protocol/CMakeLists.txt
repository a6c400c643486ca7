# The layout of the memory that hiwater shares with the injected library. It has only headers.
hiwater_layer(protocol INCLUDES base phases)
