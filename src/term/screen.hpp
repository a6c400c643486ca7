#pragma once

#include <termios.h>

#include <optional>
#include <string_view>

namespace hiwater {

/// Switches to the terminal's alternate screen and turns off key echo, until destruction.
class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  /// Overwrites the screen in a single write. Clearing it first would flicker.
  static void draw(std::string_view lines);

  /// The file descriptor to read key presses from, or -1 if there is none.
  int keyboard() const;

 private:
  std::optional<termios> saved_termios_;
};

}  // namespace hiwater
