#include "base/text/xml_reader.hpp"

#include <expat.h>
#include <fmt/format.h>

#include <memory>

#include "base/system/shared_library.hpp"

namespace hiwater {
namespace {

struct Expat {
#ifdef HIWATER_LINKS_EXPAT
#define HIWATER_EXPAT HIWATER_LINK
  SharedLibrary library_ = SharedLibrary::if_loaded("libexpat.so.1");
#else
#define HIWATER_EXPAT HIWATER_BIND
  SharedLibrary library_ = SharedLibrary::require("libexpat.so.1", "libexpat1");
#endif
  HIWATER_EXPAT(create, XML_ParserCreate);
  HIWATER_EXPAT(destroy, XML_ParserFree);
  HIWATER_EXPAT(set_data, XML_SetUserData);
  HIWATER_EXPAT(on_element, XML_SetElementHandler);
  HIWATER_EXPAT(parse, XML_Parse);
  HIWATER_EXPAT(line, XML_GetCurrentLineNumber);
  HIWATER_EXPAT(error, XML_GetErrorCode);
  HIWATER_EXPAT(message, XML_ErrorString);
};

struct XmlWalk {
  int first_line;
  Expat expat;
  std::unique_ptr<XML_ParserStruct, decltype(expat.destroy)> parser{expat.create("UTF-8"),
                                                                    expat.destroy};
  std::vector<XmlElement> elements;
  int depth = 0;

  int line() const { return first_line + static_cast<int>(expat.line(parser.get())) - 1; }

  static void enter(void* data, const char* name, const char** attributes) {
    auto& walk = *static_cast<XmlWalk*>(data);
    walk.elements.push_back({walk.depth++, walk.line(), name});
    for (; *attributes; attributes += 2)
      walk.elements.back().attributes[attributes[0]] = attributes[1];
  }
  static void leave(void* data, const char* /*name*/) { --static_cast<XmlWalk*>(data)->depth; }
};

}  // namespace

std::vector<XmlElement> xml_elements(std::string_view text, const std::string& source,
                                     int first_line) {
  constexpr std::size_t part_bytes = 1U << 20U;
  XmlWalk walk{first_line};
  if (!walk.parser) throw std::bad_alloc();
  const Expat& expat = walk.expat;
  expat.set_data(walk.parser.get(), &walk);
  expat.on_element(walk.parser.get(), XmlWalk::enter, XmlWalk::leave);
  for (bool is_last = false; !is_last;) {
    const std::string_view part = text.substr(0, part_bytes);
    text.remove_prefix(part.size());
    is_last = text.empty();
    if (expat.parse(walk.parser.get(), part.data(), static_cast<int>(part.size()), int{is_last}) !=
        XML_STATUS_OK)
      throw Error(fmt::format("{}:{}: the XML is broken: {}", source, walk.line(),
                              expat.message(expat.error(walk.parser.get()))));
  }
  return std::move(walk.elements);
}

}  // namespace hiwater
