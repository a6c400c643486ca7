hiwater_layer(formats
  SOURCES asv.cpp asv_export.cpp asv_lock.cpp asv_naming.cpp asv_result_file.cpp csv_export.cpp
          device_log.cpp dmon.cpp figures.cpp formats.cpp gbench_csv.cpp gbench_json.cpp
          gbench_rows.cpp hyperfine.cpp
          job_folder.cpp job_memory.cpp job_merge.cpp mprof.cpp nvbench.cpp nvidia_smi.cpp pytest_benchmark.cpp
          read_paths.cpp rocm_smi.cpp table_text.cpp
  USES hiwater_record hiwater_stats)
