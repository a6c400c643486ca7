hiwater_layer(record SOURCES record.cpp record_json.cpp timeline.cpp USES hiwater_base)
