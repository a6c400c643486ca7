#pragma once

#include <vector>

#include "cli/args/arguments.hpp"

namespace hiwater {

/// Call before any work. Throws if an output would replace a file of another kind (see
/// ops/output_file.hpp), or is the same file as an input, a history or another output. Two
/// outputs may not share a stream either, such as standard output.
void refuse_to_overwrite(const Arguments& arguments, const std::vector<Option>& options,
                         Operands operands);

}  // namespace hiwater
