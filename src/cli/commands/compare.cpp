#include "ops/verdicts/compare.hpp"
#include "cli/command.hpp"
#include "cli/verdict_output.hpp"

namespace hiwater::compare_command {
namespace {

constexpr TextOption baseline_option{
    {"baseline", "NAME=VALUE", "within one file, hold a parameter's other values against this"}};

int execute(const Arguments& arguments) {
  const std::vector<std::string>& names = arguments.operands();
  const auto baseline = arguments.get(baseline_option);
  if (baseline && names.size() != 1)
    throw Error("--baseline takes one file, folder or commit",
                "for example: hiwater compare --baseline impl=naive results.json");
  if (!baseline && names.size() != 2)
    throw Error("give two files, folders or commits",
                "for example: hiwater compare before.json after.json");
  const CompareOptions options{
      .base = names.front(),
      .candidate = names.back(),
      .threshold = arguments.get(threshold_option).value_or(default_threshold),
      .database = arguments.get(db_option),
      .better = arguments.get(better_option),
      .baseline = baseline};
  return write_comparison(arguments, compare_results(options, terminal_feedback()),
                          baseline ? nullptr : versus_revisions_hint);
}

}  // namespace

Command command() {
  return {"compare",
          "[OPTION]… BASE NEW",
          "compare two files or folders of results, or two stored commits",
          Operands::words,
          {baseline_option, threshold_option, strict_option, markdown_option, page_option,
           json_option, better_option, db_option},
          execute};
}

}  // namespace hiwater::compare_command
