hiwater_layer(report
  SOURCES progress.cpp sparkline.cpp summary.cpp table.cpp terminal.cpp
  USES hiwater_judge)
