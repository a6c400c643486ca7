#include "cli/verdict_output.hpp"

#include <algorithm>

#include "base/write_file.hpp"
#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "report/verdicts.hpp"

namespace hiwater {

VerdictOutput::VerdictOutput(const Arguments& arguments, double usual_threshold)
    : arguments_(arguments), threshold_(arguments.share("threshold").value_or(usual_threshold)) {
  if (arguments.has("json") && arguments.text("json") == arguments.text("markdown"))
    throw Error("--json and --markdown would write to the same place",
                "give one a file of its own");
  for (const char* option : {"json", "markdown"}) {
    if (const auto path = arguments.text(option)) require_writable(*path);
  }
}

void VerdictOutput::send(const Briefing& briefing, const std::string& json) const {
  const auto markdown = arguments_.text("markdown");
  answer(arguments_, markdown == "-" ? "" : briefing.for_terminal(Terminal::of(STDOUT_FILENO)),
         json);
  if (markdown) write_file(*markdown, briefing.as_markdown());
}

int VerdictOutput::send(const Comparison& comparison) const {
  send(briefing_on(comparison), to_json(comparison));
  if (comparison.count(Outcome::worse) > 0) return exit_status::gate_failed;
  const bool any_judged = std::any_of(
      comparison.verdicts.begin(), comparison.verdicts.end(),
      [](const Verdict& verdict) { return verdict.low || verdict.outcome != Outcome::unsure; });
  const bool has_doubts = comparison.count(Outcome::unsure) > 0 || !comparison.failed.empty() ||
                          !comparison.vanished.empty();
  return !any_judged || (has_doubts && arguments_.has("strict")) ? exit_status::could_not_tell
                                                                 : exit_status::fine;
}

}  // namespace hiwater
