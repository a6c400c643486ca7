#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace hiwater {

struct XmlElement {
  int depth = 0;
  int line = 0;
  std::string name;
  std::map<std::string, std::string, std::less<>> attributes;

  /// Empty if it has none of that name.
  std::string attribute(std::string_view key) const {
    const auto found = attributes.find(key);
    return found == attributes.end() ? "" : found->second;
  }
};

/// Every element of UTF-8 text, in order. `first_line` is that of the text in its file.
std::vector<XmlElement> xml_elements(std::string_view text, const std::string& source,
                                     int first_line);

}  // namespace hiwater
