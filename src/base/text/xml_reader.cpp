#include "base/text/xml_reader.hpp"

#include <expat.h>
#include <fmt/format.h>

#include <exception>
#include <memory>
#include <vector>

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
  HIWATER_EXPAT(stop, XML_StopParser);
  HIWATER_EXPAT(line, XML_GetCurrentLineNumber);
  HIWATER_EXPAT(error, XML_GetErrorCode);
  HIWATER_EXPAT(message, XML_ErrorString);
};

struct XmlWalk {
  static constexpr std::size_t max_depth = 100;

  const std::string& source;
  int first_line;
  const OnXmlElement& on_element;
  Expat expat;
  std::unique_ptr<XML_ParserStruct, decltype(expat.destroy)> parser{expat.create("UTF-8"),
                                                                    expat.destroy};
  std::vector<XmlElement> open_elements;
  std::exception_ptr failure;  // An exception must not unwind through Expat.

  int line() const { return first_line + static_cast<int>(expat.line(parser.get())) - 1; }

  void open(const char* name, const char** attributes) try {
    if (open_elements.size() == max_depth)
      throw Error(
          fmt::format("{}:{}: expected at most {} levels of nesting", source, line(), max_depth));
    XmlElement element{line(), name};
    for (; *attributes; attributes += 2) element.attributes[attributes[0]] = attributes[1];
    on_element(element, open_elements);
    open_elements.push_back(std::move(element));
  } catch (...) {
    failure = std::current_exception();
    expat.stop(parser.get(), XML_FALSE);
  }

  static void enter(void* walk, const char* name, const char** attributes) {
    static_cast<XmlWalk*>(walk)->open(name, attributes);
  }
  static void leave(void* data, const char* /*name*/) {
    if (auto& walk = *static_cast<XmlWalk*>(data); !walk.failure) walk.open_elements.pop_back();
  }
};

}  // namespace

void read_xml(std::string_view text, const std::string& source, int first_line,
              const OnXmlElement& on_element) {
  constexpr std::size_t part_bytes = 1U << 20U;
  XmlWalk walk{source, first_line, on_element};
  if (!walk.parser) throw std::bad_alloc();
  const Expat& expat = walk.expat;
  expat.set_data(walk.parser.get(), &walk);
  expat.on_element(walk.parser.get(), XmlWalk::enter, XmlWalk::leave);
  for (bool is_last = false; !is_last;) {
    const std::string_view part = text.substr(0, part_bytes);
    text.remove_prefix(part.size());
    is_last = text.empty();
    const XML_Status status =
        expat.parse(walk.parser.get(), part.data(), static_cast<int>(part.size()), int{is_last});
    if (walk.failure) std::rethrow_exception(walk.failure);
    if (status != XML_STATUS_OK)
      throw Error(fmt::format("{}:{}: the XML is broken: {}", source, walk.line(),
                              expat.message(expat.error(walk.parser.get()))));
  }
}

}  // namespace hiwater
