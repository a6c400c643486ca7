hiwater_layer(stats SOURCES levels.cpp sequential.cpp shared_noise.cpp student.cpp summary.cpp)
