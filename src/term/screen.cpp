#include "term/screen.hpp"

#include <unistd.h>

#include <string>

#include "base/files/write_file.hpp"
#include "base/text/text.hpp"

namespace hiwater {
namespace {

// Enter the alternate screen, hide the cursor and disable line wrapping; and the reverse.
constexpr std::string_view enter_full_screen = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view leave_full_screen = "\x1b[?7h\x1b[?25h\x1b[?1049l";

}  // namespace

Screen::Screen() {
  // A background job that changes the terminal settings would be stopped by SIGTTOU.
  if (termios settings{};
      ::tcgetpgrp(STDIN_FILENO) == ::getpgrp() && ::tcgetattr(STDIN_FILENO, &settings) == 0) {
    saved_termios_ = settings;
    settings.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    ::tcsetattr(STDIN_FILENO, TCSANOW, &settings);
  }
  write_all(STDOUT_FILENO, enter_full_screen);
}

Screen::~Screen() {
  write_all(STDOUT_FILENO, leave_full_screen);
  if (saved_termios_) ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &*saved_termios_);
}

void Screen::draw(std::string_view lines) {
  std::string out = "\x1b[H";
  for (const std::string_view line : split(lines, '\n')) out.append(line).append("\x1b[K\r\n");
  out.replace(out.size() - 2, 2, "\x1b[J");  // A final newline could scroll the screen.
  write_all(STDOUT_FILENO, out);
}

int Screen::keyboard() const { return saved_termios_ ? STDIN_FILENO : -1; }

}  // namespace hiwater
