#include "cli/args/help.hpp"

#include <fmt/format.h>

#include "term/table.hpp"

namespace hiwater {

std::string help_for(const std::vector<Option>& options) {
  Table table("ll", 2);
  for (const Option& option : options) {
    const std::string letter = option.letter != 0 ? fmt::format("-{}, ", option.letter) : "";
    table.add({{fmt::format("{}--{} {}", letter, option.name,
                            option.value_name ? option.value_name : "")},
               {option.help}});
  }
  return table.render({});
}

}  // namespace hiwater
