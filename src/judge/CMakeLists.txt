hiwater_layer(judge SOURCES limit.cpp USES hiwater_record hiwater_stats)
