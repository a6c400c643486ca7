#include "term/screen.hpp"

#include <unistd.h>

#include <string>

#include "base/files/write_file.hpp"
#include "base/text/text.hpp"

namespace hiwater {
namespace {

// The second screen, the cursor and line wrapping.
constexpr std::string_view take_over = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view hand_back = "\x1b[?7h\x1b[?25h\x1b[?1049l";

}  // namespace

Screen::Screen() {
  // A background job that touches the keyboard's settings is stopped.
  if (termios keys{};
      ::tcgetpgrp(STDIN_FILENO) == ::getpgrp() && ::tcgetattr(STDIN_FILENO, &keys) == 0) {
    keyboard_before_ = keys;
    keys.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    ::tcsetattr(STDIN_FILENO, TCSANOW, &keys);
  }
  write_all(STDOUT_FILENO, take_over);
}

Screen::~Screen() {
  write_all(STDOUT_FILENO, hand_back);
  if (keyboard_before_) ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &*keyboard_before_);
}

void Screen::draw(std::string_view lines) {
  std::string out = "\x1b[H";
  for (const std::string_view line : split(lines, '\n')) out.append(line).append("\x1b[K\r\n");
  out.replace(out.size() - 2, 2, "\x1b[J");  // A last line end could scroll.
  write_all(STDOUT_FILENO, out);
}

int Screen::keyboard() const { return keyboard_before_ ? STDIN_FILENO : -1; }

}  // namespace hiwater
