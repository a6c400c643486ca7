#include "trace/host/block_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/files/read_file.hpp"

namespace hiwater {
namespace {

Descriptor open_blocks(const std::string& path) {
  return Descriptor(::open(path.c_str(), O_RDWR | O_CLOEXEC));
}

std::optional<trace::BlocksHeader> header_in(const Descriptor& file) {
  trace::BlocksHeader header{};
  if (::pread(file.number(), &header, sizeof header, 0) != sizeof header) return std::nullopt;
  return header;
}

}  // namespace

std::optional<BlockFile> read_block_file(const std::string& path) {
  const Descriptor file = open_blocks(path);
  const auto header = header_in(file);
  struct stat status {};
  if (!header || ::fstat(file.number(), &status) != 0) return std::nullopt;
  std::vector<trace::Block> slots(
      std::min<std::size_t>(header->slots, status.st_size / sizeof(trace::Block)));
  if (::pread(file.number(), slots.data(), slots.size() * sizeof(trace::Block), sizeof *header) < 0)
    return std::nullopt;
  constexpr std::uint64_t address_space = std::uint64_t{1} << 56U;
  for (trace::Block& block : slots) {
    if (block.address > address_space || block.size > address_space || block.size == 0 ||
        block.source > trace::Source::shared)
      block.address = 0;
  }
  return BlockFile{*header, std::move(slots),
                   trace::is_running(file.number(), 0, header->liveness)};
}

void write_sampled_rss(const std::string& path, Bytes rss) {
  [[maybe_unused]] const ssize_t written =
      ::pwrite(open_blocks(path).number(), &rss, sizeof rss,
               offsetof(trace::BlocksHeader, last_seen_rss_bytes));
}

void BlockFileSweeper::sweep(const std::string& folder) {
  const std::set<std::string> before = std::exchange(unused_, {});
  for (const std::string& name : list_folder(folder)) {
    if (!name.starts_with(trace::blocks_prefix)) continue;
    const std::string path = fmt::format("{}/{}", folder, name);
    const Descriptor file = open_blocks(path);
    const auto header = header_in(file);
    if (header && trace::is_running(file.number(), 0, header->liveness)) continue;
    if (before.contains(name)) {
      ::unlink(path.c_str());
    } else {
      unused_.insert(name);
    }
  }
}

}  // namespace hiwater
