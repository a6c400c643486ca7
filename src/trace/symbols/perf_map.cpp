#include "trace/symbols/perf_map.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/files/read_file.hpp"
#include "base/if_known.hpp"
#include "base/system/nanoseconds.hpp"
#include "base/text/text.hpp"
#include "trace/symbols/frame_origin.hpp"

namespace hiwater {
namespace {

std::optional<std::uint64_t> hexadecimal(std::string_view text) {
  return to_number<std::uint64_t>(text.substr(text.starts_with("0x") ? 2 : 0), 16);
}

/// V8 writes "JS:*parse /srv/app.js:12:7", with the place where the function begins.
std::optional<StackFrame> javascript_frame(std::string_view name) {
  if (!starts_with_any(name, {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"}))
    return std::nullopt;
  name.remove_prefix(std::min(name.find_first_not_of("*~^+'", name.find(':') + 1), name.size()));
  const std::size_t space = std::min({name.find(" /"), name.find(" file://"), name.rfind(' ')});
  if (space == std::string_view::npos) return std::nullopt;
  std::string_view place = name.substr(space + 1);
  place.remove_prefix(place.starts_with("file://") ? 7 : 0);
  StackFrame frame{.function = space > 0 ? std::string(name.substr(0, space)) : "(anonymous)",
                   .module = jit_module};
  for (int numbers = 0; numbers < 2; ++numbers) {
    const std::size_t colon = place.rfind(':');
    const auto number = to_number<int>(place.substr(colon + 1));
    if (colon == std::string_view::npos || !number) break;
    frame.line = *number;
    place = place.substr(0, colon);
  }
  frame.file = place;
  return frame;
}

}  // namespace

PerfMap::PerfMap(const std::string& path, std::int64_t process_start_nanoseconds) {
  struct stat file {};
  if (::lstat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || file.st_uid != ::geteuid() ||
      in_nanoseconds(file.st_mtim) < process_start_nanoseconds)
    return;
  const std::string text = if_known(read_file(path, 256 * mib)).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> fields = words(line);
    const auto start = fields.size() >= 3 ? hexadecimal(fields[0]) : std::nullopt;
    const auto size = start ? hexadecimal(fields[1]) : std::nullopt;
    if (!size || *start + *size < *start) continue;
    functions_.erase(functions_.lower_bound(*start), functions_.lower_bound(*start + *size));
    functions_[*start] = {*start + *size, std::string(fields[2].data(), line.data() + line.size())};
  }
}

std::optional<StackFrame> PerfMap::frame_at(std::uint64_t address) const {
  const auto after = functions_.upper_bound(address);
  if (after == functions_.begin() || std::prev(after)->second.end <= address) return std::nullopt;
  const std::string& name = std::prev(after)->second.name;
  if (auto frame = javascript_frame(name)) return frame;
  // The JVM puts a method's return type before its name.
  const std::size_t space =
      name.find('(') != std::string::npos ? name.rfind(' ', name.find('(')) : name.npos;
  return StackFrame{.function = name.substr(space + 1), .module = jit_module};
}

}  // namespace hiwater
