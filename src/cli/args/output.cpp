#include "cli/args/output.hpp"

#include <fmt/format.h>

#include <memory>

#include "base/files/write_file.hpp"
#include "cli/args/common_options.hpp"
#include "term/progress.hpp"
#include "term/terminal.hpp"

namespace hiwater {

void print(std::string_view text) { write_file("-", text); }

void print_stderr(std::string_view text) { write_all(STDERR_FILENO, text); }

void print_stderr(const Error& error) {
  const Terminal terminal = Terminal::of(STDERR_FILENO);
  print_stderr(
      fmt::format("{} {}\n", terminal.paint("hiwater:", Ink::red), terminal.paint(error.what())));
  if (!error.remedy().empty()) print_stderr(fmt::format("  {}\n", terminal.paint(error.remedy())));
}

void write_answer(const Arguments& arguments, std::string_view summary, std::string_view json,
                  OutputKind kind) {
  const auto path = arguments.get(json_option);
  if (path != "-") print(summary);
  if (path) write_output(*path, kind, json);
}

void warn(std::string_view warning) {
  print_stderr(Terminal::of(STDERR_FILENO).warning_line(warning));
}

Feedback terminal_feedback(Bar visibility) {
  Feedback feedback{.warn = warn};
  if (visibility == Bar::hidden) return feedback;
  // The progress bar is erased when the last copy of these callbacks is destroyed.
  struct BarState {
    std::optional<ProgressBar> bar;
    Progress last;
  };
  const auto state = std::make_shared<BarState>();
  feedback.progress = [state](const Progress& now) {
    if (!state->bar || now.total != state->last.total || now.done < state->last.done)
      state->bar.emplace(now.total);
    state->bar->show(now.done, now.label);
    state->last = now;
  };
  feedback.tell = [state](const std::string& line) {
    state->bar.reset();
    print_stderr(Terminal::of(STDERR_FILENO).paint(line, Ink::faint) + "\n");
  };
  return feedback;
}

}  // namespace hiwater
