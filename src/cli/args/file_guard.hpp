#pragma once

#include <vector>

#include "cli/args/arguments.hpp"

namespace hiwater {

/// Before any work. Throws if an output breaks the rule of ops/output_file.hpp, or if it is an
/// input, a history or another output, by whatever name.
void refuse_to_overwrite(const Arguments& arguments, const std::vector<Option>& options,
                         Operands operands);

}  // namespace hiwater
