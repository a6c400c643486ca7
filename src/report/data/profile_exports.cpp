#include "report/data/profile_exports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/files/gzip.hpp"
#include "base/files/read_file.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "record/profiles/row_kind.hpp"
#include "report/profile_lines.hpp"

namespace hiwater {
namespace {

/// Protobuf's wire format, as far as pprof needs it.
class Message {
 public:
  Message& number(unsigned field, std::uint64_t value) {
    varint(field << 3U);
    varint(value);
    return *this;
  }

  Message& bytes(unsigned field, std::string_view content) {
    varint(field << 3U | 2U);
    varint(content.size());
    wire_ += content;
    return *this;
  }

  Message& message(unsigned field, const Message& inner) { return bytes(field, inner.wire_); }
  const std::string& wire() const { return wire_; }

 private:
  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) wire_ += static_cast<char>(value | 0x80U);
    wire_ += static_cast<char>(value);
  }

  std::string wire_;
};

/// Field numbers are from pprof's profile.proto.
class PprofWriter {
 public:
  PprofWriter() { intern(""); }

  void add_type(const char* name, const char* unit) {
    profile_.message(sample_type, Message().number(1, intern(name)).number(2, intern(unit)));
    ++type_count_;
  }

  void add(const Stack& stack, std::size_t type, double value) {
    Message encoded_sample;
    for (const StackFrame& frame : stack) encoded_sample.number(1, location_of(frame));
    for (std::size_t at = 0; at < type_count_; ++at)
      encoded_sample.number(2, at == type ? static_cast<std::uint64_t>(std::round(value)) : 0);
    profile_.message(sample, encoded_sample);
  }

  const std::string& wire() const { return profile_.wire(); }

 private:
  enum Field : unsigned {
    sample_type = 1,
    sample = 2,
    location = 4,
    function = 5,
    string_table = 6
  };

  /// Returns the index of `content` in the string table, adding it if it is new.
  std::uint64_t intern(const std::string& content) {
    const auto [entry, is_new] = string_indices_.try_emplace(content, string_indices_.size());
    if (is_new) profile_.bytes(string_table, printable(content));
    return entry->second;
  }

  std::uint64_t location_of(const StackFrame& frame) {
    // pprof strips anything in angle brackets as template arguments, which would erase "<module>".
    std::string name = frame.function == "<module>" ? file_name(frame.file) : frame.function;
    if (name.empty()) name = file_name(frame.module);
    const std::pair names{intern(name), intern(frame.file)};
    const auto [function_entry, is_new] = functions_.try_emplace(names, functions_.size() + 1);
    if (is_new) {
      profile_.message(function, Message()
                                     .number(1, function_entry->second)
                                     .number(2, names.first)
                                     .number(4, names.second));
    }
    const auto [location_entry, is_new_location] =
        locations_.try_emplace({function_entry->second, frame.line}, locations_.size() + 1);
    if (is_new_location) {
      profile_.message(
          location,
          Message()
              .number(1, location_entry->second)
              .message(4, Message().number(1, function_entry->second).number(2, frame.line)));
    }
    return location_entry->second;
  }

  Message profile_;
  std::size_t type_count_ = 0;
  std::map<std::string, std::uint64_t> string_indices_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> functions_;
  std::map<std::pair<std::uint64_t, int>, std::uint64_t> locations_;
};

}  // namespace

std::string folded_stacks(const Profile& profile) {
  std::string text;
  for (const Profile::Row& row : profile.rows()) {
    std::vector<std::string> path = path_of(profile, row);
    for (std::string& name : path) std::replace(name.begin(), name.end(), ';', ',');
    if (row.value > 0) text += fmt::format("{} {:.0f}\n", printable(join(path, ";")), row.value);
  }
  return text;
}

std::string pprof_of(const Result& result) {
  const Why& why = result.why;
  struct SampleType {
    const Profile* profile;
    const char* name;
    const char* unit;
    double scale;
  };
  // pprof shows the last sample type by default.
  std::vector<SampleType> types{
      {result.allocations ? &result.allocations->leaks : nullptr, "gpu_leaked", "bytes", 1},
      {why.find(profile::cpu), "cpu", "nanoseconds", 1e9},
      {why.find(profile::gpu), "gpu", "bytes", 1},
      {why.find(profile::host), "resident", "bytes", 1}};
  std::erase_if(types, [](const SampleType& type) { return !type.profile; });
  PprofWriter writer;
  for (const SampleType& type : types) writer.add_type(type.name, type.unit);
  for (std::size_t at = 0; at < types.size(); ++at) {
    for (const Profile::Row& row : types[at].profile->rows()) {
      Stack stack = types[at].profile->stacks().stack_at(row.stack);
      const bool has_no_code = stack.empty();
      if (!row.label.empty()) stack.push_back({row.label});
      if (has_no_code || !is_plain_kind(row.kind))
        stack.push_back({fmt::format("[{}]", describe_row_kind(row.kind))});
      if (row.value > 0) writer.add(stack, at, row.value * types[at].scale);
    }
  }
  return gzip(writer.wire());
}

}  // namespace hiwater
