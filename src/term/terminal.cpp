#include "term/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>

#include "base/system/environment.hpp"
#include "base/text/escape.hpp"
#include "base/text/utf8.hpp"

namespace hiwater {

Terminal Terminal::of(int descriptor) {
  Terminal terminal;
  terminal.interactive = ::isatty(descriptor) == 1 && environment_variable("TERM") != "dumb";
  terminal.colour = terminal.interactive && environment_variable("NO_COLOR").value_or("").empty();
  if (winsize size{}; ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    terminal.columns = size.ws_col;
    terminal.rows = size.ws_row;
  }
  return terminal;
}

std::string Terminal::paint(std::string_view text, Ink ink) const {
  constexpr std::array codes{0, 1, 2, 31, 32, 33, 36};
  if (!colour || ink == Ink::plain || text.empty()) return printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(ink)), printable(text));
}

std::string Terminal::warning_line(std::string_view text) const {
  return fmt::format("{} {}\n", paint("warning:", Ink::yellow), paint(text));
}

int width_of(std::string_view text) {
  int width = 0;
  while (!text.empty()) width += columns_of(take_character(text).code);
  return width;
}

std::string shortened(std::string_view text, int columns) {
  std::string whole = printable(text);
  if (width_of(whole) <= columns) return whole;
  std::string kept;
  std::string_view rest = whole;
  for (int width = 0; !rest.empty();) {
    const Character next = take_character(rest);
    width += columns_of(next.code);
    if (width >= columns) break;
    kept += next.bytes;
  }
  return columns > 0 ? kept + "…" : kept;
}

}  // namespace hiwater
