#include "cli/verdict_output.hpp"

#include <unistd.h>

#include "cli/command.hpp"
#include "report/data/verdicts.hpp"
#include "report/html/page.hpp"
#include "report/markdown/verdict_summary.hpp"
#include "report/text/verdict_summary.hpp"
#include "report/verdicts.hpp"

namespace hiwater {

VerdictOutput::VerdictOutput(const Arguments& arguments, std::optional<std::string> page)
    : arguments_(arguments), page_(std::move(page)) {
  if (arguments.has(json_option) && arguments.get(json_option) == arguments.get(markdown_option))
    throw Error("--json and --markdown would write to the same place",
                "give one a file of its own");
}

void VerdictOutput::send(const VerdictSummary& summary, const std::string& json) const {
  const auto markdown = arguments_.get(markdown_option);
  write_answer(
      arguments_,
      markdown == "-" || page_ == "-" ? "" : summary_of(summary, Terminal::of(STDOUT_FILENO)),
      json);
  if (markdown) write_output(*markdown, OutputKind::markdown, as_markdown(summary));
  if (page_)
    write_output(*page_, OutputKind::page,
                 html_report({summary.headline.text, "", {}, {}, {}, {}, &summary}));
}

int VerdictOutput::send(const Comparison& comparison, const char* next_step) const {
  VerdictSummary summary = summarize(comparison);
  if (next_step && comparison.count(Outcome::worse) > 0 && summary.listings.empty())
    summary.remarks.push_back({next_step, Ink::faint});
  send(summary, to_json(comparison));
  return exit_status_of(comparison.gate(arguments_.has(strict_option)));
}

}  // namespace hiwater
