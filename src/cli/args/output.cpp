#include "cli/args/output.hpp"

#include <fmt/format.h>

#include <memory>

#include "base/files/write_file.hpp"
#include "cli/args/common_options.hpp"
#include "term/progress.hpp"
#include "term/terminal.hpp"

namespace hiwater {

void print(std::string_view text) { write_file("-", text); }

void tell(std::string_view text) { write_all(STDERR_FILENO, text); }

void tell(const Error& error) {
  const Terminal terminal = Terminal::of(STDERR_FILENO);
  tell(fmt::format("{} {}\n", terminal.paint("hiwater:", Ink::red), terminal.paint(error.what())));
  if (!error.remedy().empty()) tell(fmt::format("  {}\n", terminal.paint(error.remedy())));
}

void answer(const Arguments& arguments, std::string_view summary, std::string_view json,
            OutputKind kind) {
  const auto path = arguments.get(json_option);
  if (path != "-") print(summary);
  if (path) write_output(*path, kind, json);
}

void warn(std::string_view warning) { tell(Terminal::of(STDERR_FILENO).warning_line(warning)); }

Feedback terminal_feedback(Bar shows) {
  Feedback feedback{.warn = warn};
  if (shows == Bar::hidden) return feedback;
  // The bar is erased when the last copy of these callbacks goes.
  struct Shown {
    std::optional<ProgressBar> bar;
    Progress last;
  };
  const auto shown = std::make_shared<Shown>();
  feedback.progress = [shown](const Progress& now) {
    if (!shown->bar || now.total != shown->last.total || now.done < shown->last.done)
      shown->bar.emplace(now.total);
    shown->bar->show(now.done, now.label);
    shown->last = now;
  };
  feedback.tell = [shown](const std::string& line) {
    shown->bar.reset();
    tell(Terminal::of(STDERR_FILENO).paint(line, Ink::faint) + "\n");
  };
  return feedback;
}

}  // namespace hiwater
