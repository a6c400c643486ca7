#pragma once

#include <termios.h>

#include <optional>
#include <string_view>

namespace hiwater {

/// The terminal's second screen, with keys unechoed, for as long as this lives.
class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  /// Overwrites in place, in one write; clearing first would flicker.
  static void draw(std::string_view lines);

  /// Where key presses come from, or -1.
  int keyboard() const;

 private:
  std::optional<termios> keyboard_before_;
};

}  // namespace hiwater
