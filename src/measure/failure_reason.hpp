#pragma once

// Explains why a command failed, from the output that it wrote to a file.

#include <string>

#include "record/result.hpp"

namespace hiwater {

/// The last 8 KiB of the file, with secrets redacted.
std::string last_output_in(const std::string& path);

/// The result's message and the most telling line of `output`: "exit status 1: KeyError: 'x'".
std::string describe_failure(const Result& result, const std::string& output);

/// Whether the command died of SIGKILL, as from the OOM killer, or printed an out-of-memory error.
bool ran_out_of_memory(const Result& result, const std::string& output);

}  // namespace hiwater
