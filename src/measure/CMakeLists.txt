hiwater_layer(measure
  SOURCES command_run.cpp frame_stream.cpp gpu_activity.cpp gpu_ledger.cpp gpu_observer.cpp gpu_poll.cpp
          host_ledger.cpp host_observer.cpp host_sampler.cpp keeper.cpp launcher.cpp
          leak_bracket.cpp leak_check.cpp
          run_series.cpp sample_log.cpp scope.cpp scope_monitor.cpp
          signal_relay.cpp ticker.cpp verification.cpp watcher.cpp
  USES hiwater_probe hiwater_stats)
