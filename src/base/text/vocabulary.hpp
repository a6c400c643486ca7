#pragma once

namespace hiwater {

/// The names that messages use for settings and actions. Each interface has its own (`--db` in the
/// CLI, `db=` in Python), so core code looks them up here. The defaults suit any interface.
struct Vocabulary {
  const char* accept = "accepting it";
  const char* axis = "axis";
  const char* base = "base";
  const char* baseline = "baseline";
  const char* better = "better";
  const char* branch = "branch";
  const char* build = "a build command";
  const char* columns = "columns";
  const char* columns_example = "index,memory.used";
  const char* commit = "commit";
  const char* database = "the history's location";
  const char* device = "device";
  const char* filter = "filter";
  const char* gpu = "the choice of GPUs";
  const char* job = "job";
  const char* name = "name";
  const char* pid = "pid";
  const char* scan = "the scan";
  const char* time_limit = "time limit";
  const char* together = "running them together";

  const char* all_gpus = nullptr;  ///< Null if the interface cannot select hidden GPUs.
  const char* no_gpus = "no GPU";
  const char* whole_record = "the record";
  const char* list_cases = "the list of cases";
  const char* list_runs = "the list of runs";
  const char* store_a_run = "a saved run";
  const char* store_files = "an import";
};

const Vocabulary& vocabulary();

/// Each interface calls this at start-up. `words` must never be destroyed.
void use_vocabulary(const Vocabulary& words);

}  // namespace hiwater
