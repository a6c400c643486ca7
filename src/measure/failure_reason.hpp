#pragma once

// Why a command failed, where its output went to a file.

#include <string>

#include "record/result.hpp"

namespace hiwater {

/// The end of that file.
std::string last_output_in(const std::string& path);

/// Its message, and the line of that output which says most: "exit status 1: KeyError: 'x'".
std::string failure_in_words(const Result& result, const std::string& output);

/// Whether it was killed as the kernel does for that, or said so as runtimes and frameworks do.
bool ran_out_of_memory(const Result& result, const std::string& output);

}  // namespace hiwater
