#include "trace/trace_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>
#include <memory>

#include "base/read_file.hpp"
#include "base/write_file.hpp"

namespace hiwater {
namespace {

struct Damaged {};

class TraceBytes {
 public:
  explicit TraceBytes(std::string bytes) : bytes_(std::move(bytes)) {}

  template <class Entry>
  Entry at(std::size_t offset) const {
    if (offset + sizeof(Entry) > bytes_.size()) throw Damaged{};
    Entry entry;
    std::memcpy(&entry, bytes_.data() + offset, sizeof entry);
    return entry;
  }

  std::string text(trace::Offset offset) const {
    if (offset >= bytes_.size()) throw Damaged{};
    return offset == 0 ? "" : bytes_.c_str() + offset;
  }

  std::size_t size() const { return bytes_.size(); }

 private:
  std::string bytes_;
};

bool is_running(const Descriptor& file, trace::Offset process) {
  struct flock alive {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = process, .l_len = 1
  };
  return ::fcntl(file.number(), F_OFD_GETLK, &alive) == 0 && alive.l_type != F_UNLCK;
}

std::vector<StackFrame> frames_at(const TraceBytes& bytes, std::size_t offset,
                                  std::uint32_t depth) {
  std::vector<StackFrame> frames;
  for (std::uint32_t i = 0; i < depth; ++i) {
    const auto frame = bytes.at<trace::Frame>(offset + i * sizeof(trace::Frame));
    frames.push_back(frame.python_function != 0
                         ? StackFrame{bytes.text(frame.python_function), bytes.text(frame.path),
                                      int(frame.address)}
                         : StackFrame{.module = bytes.text(frame.path), .address = frame.address});
  }
  return frames;
}

void read_stacks(const TraceBytes& bytes, const Descriptor& file, Trace& found) {
  const auto header = bytes.at<trace::Header>(0);
  std::size_t room_for_stacks = bytes.size() / sizeof(trace::StackEntry);
  for (trace::Offset offset = header.stacks; offset != 0;) {
    const auto entry = bytes.at<trace::StackEntry>(offset);
    const auto process = bytes.at<trace::ProcessEntry>(entry.process);
    if (room_for_stacks-- == 0 || std::size_t(entry.api) >= trace::api_names.size())
      throw Damaged{};
    TracedStack stack{entry.api};
    if (!process.retired || process.last_peak_number == header.peak_number) {
      stack.at_peak = entry.peak_number == header.peak_number ? entry.at_peak : entry.live;
    }
    if (entry.live.count > 0 && is_running(file, entry.process)) {
      found.still_running = true;
    } else {
      stack.owned = entry.owned;
      stack.unfreed = {entry.live.bytes - entry.owned.bytes, entry.live.count - entry.owned.count};
    }
    if (stack.at_peak.count > 0 || stack.owned.count > 0 || stack.unfreed.count > 0) {
      stack.frames = frames_at(bytes, offset + sizeof entry, entry.depth);
      found.stacks.push_back(std::move(stack));
    }
    offset = entry.next;
  }
}

}  // namespace

void create_trace(const std::string& folder, const std::string& cupti_paths,
                  const std::string& users_injection) {
  const auto header = std::make_unique<trace::Header>();
  pthread_mutexattr_t kind;
  ::pthread_mutexattr_init(&kind);
  ::pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  ::pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  ::pthread_mutex_init(&header->mutex, &kind);
  header->used = sizeof(trace::Header);
  header->reserved = trace::growth_bytes;
  cupti_paths.copy(header->cupti_paths.data(), header->cupti_paths.size() - 1);
  users_injection.copy(header->users_injection.data(), header->users_injection.size() - 1);

  std::string bytes(trace::growth_bytes, '\0');
  std::memcpy(bytes.data(), header.get(), sizeof(trace::Header));
  write_file(fmt::format("{}/{}", folder, trace::file_name), bytes);
  ::rmdir(fmt::format("{}/{}", folder, trace::dropped_marker).c_str());
}

Trace read_trace(const std::string& folder) {
  const std::string path = fmt::format("{}/{}", folder, trace::file_name);
  Trace found{.dropped = path_exists(fmt::format("{}/{}", folder, trace::dropped_marker))};
  try {
    auto content = read_file(path, trace::most_bytes);
    if (!content) throw Damaged{};
    const TraceBytes bytes(std::move(content).value());
    const auto header = bytes.at<trace::Header>(0);
    for (std::size_t api = 0; api < trace::api_names.size(); ++api) {
      if (header.attached[api]) found.attached.emplace_back(trace::api_names[api]);
    }
    found.trouble.assign(header.trouble.data(),
                         ::strnlen(header.trouble.data(), header.trouble.size()));
    found.peak = header.peak_bytes;
    read_stacks(bytes, Descriptor(::open(path.c_str(), O_RDWR | O_CLOEXEC)), found);
  } catch (const Damaged&) {
    found.dropped = true;
  }
  return found;
}

}  // namespace hiwater
