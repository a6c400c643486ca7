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

  /// Empty if the element has no such attribute.
  std::string attribute(std::string_view key) const {
    const auto found = attributes.find(key);
    return found == attributes.end() ? "" : found->second;
  }
};

/// Parses UTF-8 XML into a flat list of elements, in document order. `first_line` is the line of
/// the file `source` at which `text` starts.
std::vector<XmlElement> xml_elements(std::string_view text, const std::string& source,
                                     int first_line);

}  // namespace hiwater
