hiwater_layer(judge
  SOURCES changes.cpp check.cpp compare.cpp departure.cpp limit.cpp pairs.cpp suite.cpp verdict.cpp
  USES hiwater_record)
