hiwater_layer(report COLD INCLUDES base stats record judge term)

find_file(HIWATER_DYGRAPHS dygraph.min.js PATHS /usr ${CMAKE_PREFIX_PATH}
          PATH_SUFFIXES share/javascript/dygraphs DOC "dygraphs 2, which draws the report's charts" REQUIRED)
hiwater_embed(hiwater_report dygraphs_js ${HIWATER_DYGRAPHS})
foreach(file page.html page.css elements.js chart.js run.js page.js)
  string(REPLACE . _ function ${file})
  hiwater_embed(hiwater_report ${function} ${CMAKE_CURRENT_SOURCE_DIR}/html/page/${file})
endforeach()
