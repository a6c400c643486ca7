# A folder may include only those above it. tests/test_layout.py holds us to that.
add_subdirectory(base)
add_subdirectory(record)
add_subdirectory(stats)
add_subdirectory(probe)
add_subdirectory(measure)
add_subdirectory(judge)
add_subdirectory(report)
add_subdirectory(cli)
