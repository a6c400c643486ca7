#include "cli/args/output.hpp"

#include <fmt/format.h>

#include <memory>

#include "base/escape.hpp"
#include "base/write_file.hpp"
#include "cli/args/common_options.hpp"
#include "term/progress.hpp"
#include "term/terminal.hpp"

namespace hiwater {

void print(std::string_view text) { write_file("-", text); }

void tell(std::string_view text) { write_all(STDERR_FILENO, text); }

void tell(const Error& error) {
  const Terminal terminal = Terminal::of(STDERR_FILENO);
  tell(fmt::format("{} {}\n", terminal.paint("hiwater:", Ink::red),
                   terminal.paint(without_passwords(error.what()))));
  if (!error.remedy().empty()) tell(fmt::format("  {}\n", terminal.paint(error.remedy())));
}

void answer(const Arguments& arguments, std::string_view summary, std::string_view json) {
  const auto path = arguments.get(json_option);
  if (path != "-") print(summary);
  if (path) write_file(*path, json);
}

void warn(std::string_view warning) { tell(Terminal::of(STDERR_FILENO).warning_line(warning)); }

Feedback terminal_feedback(Bar shows) {
  Feedback feedback{.warn = warn};
  if (shows == Bar::hidden) return feedback;
  // The bar is erased when the last copy of this callback goes.
  feedback.progress = [bar = std::make_shared<std::optional<ProgressBar>>()](const Progress& now) {
    if (!*bar) bar->emplace(now.total);
    (*bar)->show(now.done, now.label);
  };
  return feedback;
}

}  // namespace hiwater
