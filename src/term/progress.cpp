#include "term/progress.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files/write_file.hpp"
#include "base/system/clock.hpp"
#include "base/text/units.hpp"

namespace hiwater {
namespace {

constexpr int bar_width = 12;
constexpr int progress_width = 44;

void draw_at_right_edge(const Terminal& terminal, const std::string& text, int width) {
  const int edge = std::max(terminal.columns - progress_width, 1);
  const std::string padding(std::max(terminal.columns - edge - width, 0), ' ');
  // Save the cursor, move to the column, erase the rest of the line, print, restore the cursor.
  write_all(STDERR_FILENO, fmt::format("\x1b"
                                       "7\x1b[{}G\x1b[K{}{}\x1b"
                                       "8",
                                       edge, padding, text));
}

}  // namespace

ProgressBar::ProgressBar(int steps) : steps_(steps), start_seconds_(monotonic_seconds()) {}

void ProgressBar::show(int steps_done, std::string_view label) {
  const Terminal terminal = Terminal::of(STDERR_FILENO);
  if (steps_ < 2 || !terminal.interactive || terminal.columns <= progress_width) return;
  std::string bar;
  for (int i = 0; i < bar_width; ++i) {
    bar += 1.0 * i / bar_width < 1.0 * steps_done / steps_ ? "━" : "─";
  }
  std::string time_left;
  if (steps_done > 0) {
    const double seconds_per_step = (monotonic_seconds() - start_seconds_) / steps_done;
    time_left = fmt::format(" {} left", format_seconds(seconds_per_step * (steps_ - steps_done)));
  }
  const int label_width = progress_width - bar_width - width_of(time_left) - 1;
  const std::string text = fmt::format("{} {}{}", shortened(label, label_width), bar, time_left);
  draw_at_right_edge(terminal, terminal.paint(text, Ink::faint), width_of(text));
  shown_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(shown_, false))
    draw_at_right_edge(Terminal::of(STDERR_FILENO), "", progress_width);
}

}  // namespace hiwater
