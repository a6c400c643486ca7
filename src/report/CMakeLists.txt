hiwater_layer(report
  SOURCES history_report.cpp inventory_json.cpp inventory_report.cpp leak_report.cpp
          progress.cpp results_table.cpp screen.cpp sparkline.cpp summary.cpp
          table.cpp terminal.cpp verification_report.cpp watch_log.cpp watch_view.cpp
  USES hiwater_judge)
