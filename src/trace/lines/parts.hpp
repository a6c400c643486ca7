#pragma once

// Splits a line into parts by what it calls, so that a line such as `trainer.train()` can be
// opened.
//
// The line's stacks are followed inwards to the function where they fork. Each stack's part is then
// the first public function outside that function's file, since the file's other functions only
// drive the work. If that function just passes the call on to another package's function of the
// same name, the part takes the name that it ends at.
//
// Example: the stacks fork in `Trainer._inner_training_loop`, in trainer.py. One goes on through
// `Trainer.training_step`, `Accelerator.backward` and `Tensor.backward`. Its part is the last of
// those.

#include <span>
#include <string>
#include <vector>

#include "record/profiles/stack.hpp"

namespace hiwater {

/// The frames that a line called, innermost first, and the amount that they account for.
struct Callees {
  std::span<const StackFrame> frames;
  double amount;
  bool is_line_python;
};

/// One name for each of a line's stacks. It is empty for a stack that calls nothing with a name.
std::vector<std::string> name_parts(const std::vector<Callees>& stacks);

/// Whether the frame at `site` is running the forward pass of a PyTorch module.
bool calls_torch_module(const Stack& stack, std::size_t site);

/// The Python module that the frame at `site` is importing, directly or not. Empty if there is
/// none.
std::string imported_module_in(const Stack& stack, std::size_t site);

}  // namespace hiwater
