#pragma once

// Options shared by `versus` and `bisect`.

#include "cli/args/common_options.hpp"
#include "cli/verdict_output.hpp"
#include "ops/versus/versus.hpp"

namespace hiwater {

constexpr TextOption build_option{
    {"build", "COMMAND", "run this once in each revision's checkout"}};
constexpr TextOption keep_option{
    {"keep", "DIR", "keep the checkouts and their builds there, and use them again"}};
constexpr TextOption prepare_option{
    {"prepare", "COMMAND", "run this before every run, unmeasured"}};
constexpr Switch together_option{
    {"together", nullptr, "run them at once on one core, and compare their CPU time"}};

/// Reads the options above, `--gpu` and `--threshold`.
inline VersusOptions versus_options_in(const Arguments& arguments) {
  return {.prepare = arguments.get(prepare_option),
          .threshold = arguments.get(threshold_option).value_or(default_threshold),
          .gpus = arguments.get(gpu_option).value_or(""),
          .pairing = arguments.has(together_option) ? Pairing::together : Pairing::in_turns,
          .build = arguments.get(build_option),
          .keep_folder = arguments.get(keep_option)};
}

}  // namespace hiwater
