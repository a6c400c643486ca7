hiwater_layer(stats SOURCES summary.cpp)
