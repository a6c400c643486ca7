#include "cli/verdict_output.hpp"

#include <unistd.h>

#include "cli/command.hpp"
#include "report/data/verdicts.hpp"
#include "report/html/page.hpp"
#include "report/markdown/verdict_summary.hpp"
#include "report/text/verdict_summary.hpp"
#include "report/verdicts.hpp"

namespace hiwater {

void write_verdicts(const Arguments& arguments, const VerdictSummary& summary,
                    const std::string& json, const std::optional<std::string>& page) {
  const auto markdown = arguments.get(markdown_option);
  const bool is_stdout_taken = markdown == "-" || page == "-";
  write_answer(arguments, is_stdout_taken ? "" : summary_of(summary, Terminal::of(STDOUT_FILENO)),
               json);
  if (markdown) write_output(*markdown, OutputKind::markdown, as_markdown(summary));
  if (page)
    write_output(*page, OutputKind::page,
                 html_report({summary.headline.text, "", {}, {}, {}, {}, &summary}));
}

int write_comparison(const Arguments& arguments, const Comparison& comparison,
                     const char* next_step) {
  VerdictSummary summary = summarize(comparison);
  if (next_step && comparison.count(Outcome::worse) > 0 && summary.listings.empty())
    summary.remarks.push_back({next_step, Ink::faint});
  write_verdicts(arguments, summary, to_json(comparison), arguments.get(page_option));
  return exit_status_of(comparison.gate(arguments.has(strict_option)));
}

}  // namespace hiwater
