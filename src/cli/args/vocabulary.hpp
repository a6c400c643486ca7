#pragma once

#include "base/text/vocabulary.hpp"

namespace hiwater {

/// How error messages from the core name each setting when they are shown on the command line.
inline constexpr Vocabulary command_line_vocabulary{
    .accept = "`hiwater check --accept`",
    .axis = "--axis",
    .base = "--base",
    .baseline = "--baseline",
    .better = "--better",
    .branch = "--branch",
    .build = "--build",
    .columns = "--columns",
    .columns_example = "--columns index,memory.used",
    .commit = "--commit",
    .database = "--db",
    .device = "--device",
    .filter = "--filter",
    .gpu = "--gpu",
    .job = "--job",
    .name = "--name",
    .pid = "--pid",
    .scan = "--scan",
    .time_limit = "--time",
    .together = "--together",
    .all_gpus = "--gpu all",
    .no_gpus = "--gpu none",
    .whole_record = "--json",
    .list_cases = "--list",
    .list_runs = "`hiwater history --runs`",
    .store_a_run = "`hiwater run --save`",
    .store_files = "`hiwater import`"};

}  // namespace hiwater
