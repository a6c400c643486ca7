// A libFuzzer target for the reader that HIWATER_FUZZ_READER names. Whatever a reader is given, it
// must throw an Error, or give records that can be stored and read back unchanged.

#include <cstdlib>
#include <functional>
#include <map>
#include <utility>

#include "base/files/text_stream.hpp"
#include "formats/file_reader.hpp"
#include "formats/formats.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

using Reader = std::function<MaybeRecord(const TextInput&)>;

Reader reader_of(const Format& format) {
  return [format](const TextInput& input) {
    if (format.read_text) return format.read_text(input);
    const json::Document document(input.text, "");
    if (document.root().kind() != json::Node::Kind::object ||
        !format.recognises_json(document.root()))
      return MaybeRecord();
    if (format.read_document) return MaybeRecord(format.read_document(document.root(), {}));
    const auto rounds = format.make_log_reader();
    rounds->add(document.root());
    const std::vector<Record> all = rounds->finish();
    return all.empty() ? MaybeRecord() : all.front();
  };
}

Reader chosen_reader() {
  const std::map<std::string, Reader> readers{
#define HIWATER_FORMAT(name) {#name, reader_of(name##_format())},
#include "formats/formats.def"
#undef HIWATER_FORMAT
      {"any", [](const TextInput& input) {
         MaybeRecord last;
         TextBuffer buffer([&](std::string& text) {
           text += input.text;
           return false;
         });
         FileReader("", {}, [&](Record record) { last = std::move(record); }).read(buffer);
         return last;
       }}};
  const char* name = std::getenv("HIWATER_FUZZ_READER");
  return readers.at(name ? name : "any");
}

std::string stored_and_loaded(const std::string& line) {
  return to_json(read_record(json::Document(line, "").root()));
}

}  // namespace
}  // namespace hiwater

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace hiwater;
  static const Reader read = chosen_reader();
  MaybeRecord record;
  try {
    const std::string text = TextDecoder("").decode({data, size});
    record = read({"", text});
    if (record) require_storable(*record, "");
  } catch (const Error&) {
    return 0;
  }
  if (!record) return 0;
  const std::string once = stored_and_loaded(to_json(*record));
  if (stored_and_loaded(once) != once) std::abort();
  return 0;
}
