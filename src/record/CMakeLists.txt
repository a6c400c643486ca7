hiwater_layer(record
  SOURCES job_json.cpp record.cpp record_json.cpp record_reader.cpp timeline.cpp
  USES hiwater_base hiwater_stats)
