// A libFuzzer target for the reader that HIWATER_FUZZ_READER names. Whatever a reader is given, it
// must throw an Error, or give records that can be stored and read back unchanged.

#include <cstdlib>
#include <functional>
#include <map>

#include "base/text_file.hpp"
#include "formats/formats.hpp"
#include "record/record_json.hpp"

namespace hiwater {
namespace {

using Reader = std::function<MaybeRecord(const TextInput&)>;

template <class Read>
Reader on_json(Read read) {
  return [read](const TextInput& input) {
    return read(json::Document(input.text, "").root(), ReadHints{});
  };
}

Reader chosen_reader() {
  const std::map<std::string, Reader> readers{
      {"hiwater", on_json([](const json::Node& root, const ReadHints&) {
         return MaybeRecord(read_record(root));
       })},
      {"asv", on_json(read_asv)},
      {"gbench_json", on_json(read_gbench_json)},
      {"gbench_csv", read_gbench_csv},
      {"hyperfine", on_json(read_hyperfine)},
      {"nvbench", on_json(read_nvbench)},
      {"pytest_benchmark", on_json(read_pytest_benchmark)},
      {"mprof", read_mprof},
      {"nvidia_smi", read_nvidia_smi},
      {"dmon", read_dmon},
      {"rocm_smi_text", read_rocm_smi_text},
      {"rocm_smi_json", on_json([](const json::Node& root, const ReadHints&) {
         return read_rocm_smi_json({root});
       })},
      {"any", [](const TextInput& input) {
         const std::vector<Record> all = read_any_format(input);
         return all.empty() ? MaybeRecord() : all.front();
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
    record = read({"", decode_text({data, size})});
    if (record) require_storable(*record, "");
  } catch (const Error&) {
    return 0;
  }
  if (!record) return 0;
  const std::string once = stored_and_loaded(to_json(*record));
  if (stored_and_loaded(once) != once) std::abort();
  return 0;
}
