#pragma once

#include <string>
#include <string_view>

namespace hiwater {

enum class Ink { plain, bold, faint, red, green, yellow, cyan };

/// What a stream can show.
struct Terminal {
  bool interactive = false;  ///< It takes cursor movements.
  bool colour = false;
  int columns = 100;
  int rows = 24;

  /// Honours NO_COLOR and TERM=dumb.
  static Terminal of(int descriptor);

  /// The only way that text gets to a terminal: it is made printable, then coloured.
  std::string paint(std::string_view text, Ink ink = Ink::plain) const;

  std::string warning_line(std::string_view text) const;
};

/// Columns that printable text takes.
int width_of(std::string_view text);

/// Printable `text`, cut with an ellipsis if it is wider than `columns`.
std::string shortened(std::string_view text, int columns);

}  // namespace hiwater
