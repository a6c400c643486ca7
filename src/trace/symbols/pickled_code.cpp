#include "trace/symbols/pickled_code.hpp"

#include <string>

#include "base/text/text.hpp"

namespace hiwater {

bool has_function_at(std::string_view source, std::string_view function, int line) {
  const std::vector<std::string_view> lines = split(source, '\n');
  if (line < 1 || line > std::ssize(lines)) return false;
  if (function.starts_with('<')) {  // A lambda or a comprehension.
    const std::string_view keyword = function == "<lambda>" ? "lambda" : "for ";
    return lines[line - 1].find(keyword) != std::string_view::npos;
  }
  const std::string definition = "def " + std::string(function) + "(";
  // Each line that is indented less than all those below it opens an enclosing block.
  std::size_t indentation = std::string_view::npos;
  for (int at = line; at-- > 0;) {
    const std::string_view code = trim(lines[at]);
    const std::size_t own_indentation = lines[at].find_first_not_of(" \t");
    if (code.empty() || starts_with_any(code, {"#", ")"}) || own_indentation >= indentation)
      continue;
    if (starts_with_any(code, {definition, "async " + definition})) return true;
    indentation = own_indentation;
  }
  return false;
}

}  // namespace hiwater
