# What any program with a command line needs: hiwater itself, and the harness's main.
hiwater_layer(args COLD INCLUDES base record judge term ops)
