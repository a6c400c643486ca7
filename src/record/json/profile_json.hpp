#pragma once

// The parts of a record's JSON that hold call stacks.

#include "base/json/reader.hpp"
#include "base/json/writer.hpp"
#include "record/profiles/profile.hpp"

namespace hiwater {

void write_stack(json::Writer& out, const Stack& stack);
/// Reads the member "stack" of `owner`. Empty if it is absent.
Stack stack_at(const json::Node& owner);

void write_why(json::Writer& out, const Why& why);
Why read_why(const json::Node& node);

}  // namespace hiwater
