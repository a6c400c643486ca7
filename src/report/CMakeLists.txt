hiwater_layer(report
  SOURCES briefing.cpp change_report.cpp history_report.cpp html_report.cpp inventory_json.cpp
          inventory_report.cpp job_report.cpp leak_report.cpp progress.cpp prometheus.cpp
          results_table.cpp screen.cpp
          sparkline.cpp summary.cpp table.cpp terminal.cpp verdict_report.cpp
          verification_report.cpp watch_log.cpp watch_view.cpp
  USES hiwater_judge hiwater_probe)

find_file(HIWATER_DYGRAPHS dygraph.min.js PATHS /usr ${CMAKE_PREFIX_PATH}
          PATH_SUFFIXES share/javascript/dygraphs DOC "dygraphs 2, which draws the report's charts" REQUIRED)
hiwater_embed(hiwater_report dygraphs_js ${HIWATER_DYGRAPHS})
foreach(file page.html page.css elements.js chart.js run.js page.js)
  string(REPLACE . _ function ${file})
  hiwater_embed(hiwater_report ${function} ${CMAKE_CURRENT_SOURCE_DIR}/page/${file})
endforeach()
