#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace hiwater {

struct XmlElement {
  int line = 0;
  std::string name;
  std::map<std::string, std::string, std::less<>> attributes;

  /// Empty if the element has no such attribute.
  std::string attribute(std::string_view key) const {
    const auto found = attributes.find(key);
    return found == attributes.end() ? "" : found->second;
  }
};

/// Gets an element, and the elements that enclose it, outermost first.
using OnXmlElement = std::function<void(const XmlElement&, std::span<const XmlElement>)>;

/// Parses UTF-8 XML, and visits its elements in document order. `first_line` is the line of the
/// file `source` at which `text` starts. Ignores text between the tags. Throws if the XML is
/// malformed or nested too deeply.
void read_xml(std::string_view text, const std::string& source, int first_line,
              const OnXmlElement& on_element);

}  // namespace hiwater
