hiwater_layer(stats)
# Nothing here reads the floating-point exception flags, and preserving them prevents vectorisation.
target_compile_options(hiwater_stats PRIVATE -fno-trapping-math -ftree-vectorize)
