#pragma once

#include <string>
#include <string_view>

namespace hiwater {

/// A text colour or style.
enum class Ink { plain, bold, faint, red, green, yellow, cyan };

/// The capabilities of an output stream.
struct Terminal {
  bool interactive = false;  ///< Whether it supports cursor movement.
  bool colour = false;
  int columns = 100;
  int rows = 24;

  /// Honours NO_COLOR and TERM=dumb.
  static Terminal of(int descriptor);

  /// Passes `text` through `printable`, then colours it. All terminal output must go through here.
  std::string paint(std::string_view text, Ink ink = Ink::plain) const;

  std::string warning_line(std::string_view text) const;
};

/// The width in terminal columns of text that is already printable.
int width_of(std::string_view text);

/// `printable(text)`, truncated with an ellipsis if it is wider than `columns`.
std::string shortened(std::string_view text, int columns);

}  // namespace hiwater
