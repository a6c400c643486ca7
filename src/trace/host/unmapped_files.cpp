#include "trace/host/unmapped_files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <utility>

#include "base/files/read_file.hpp"

namespace hiwater {

void UnmappedFiles::update(const trace::BlocksHeader& header,
                           const std::vector<trace::Block>& slots) {
  for (const trace::SharedMapping& recent : header.recent_shared_mappings) {
    if (recent.file != 0) stacks_[recent.file] = recent.stack;
  }
  for (const trace::Block& block : slots) {
    if (block.address != 0 && block.source == trace::Source::shared)
      stacks_[block.file] = block.stack;
  }
}

void UnmappedFiles::add_open_files(MappedShares& mapped, pid_t pid) {
  if (stacks_.empty()) return;
  constexpr double bytes_per_block = 512;
  const std::map<std::uint64_t, trace::Offset> known = std::exchange(stacks_, {});
  const std::string folder = fmt::format("/proc/{}/fd/", pid);
  for (const std::string& descriptor : list_folder(folder)) {
    struct stat file {};
    if (::stat((folder + descriptor).c_str(), &file) != 0) continue;
    const auto mapper = known.find(trace::id_of_file(file));
    if (mapper == known.end()) continue;
    stacks_.insert(*mapper);
    if (!mapped.contains(mapper->first))
      add_to(mapped[mapper->first], {RowKind::shared, mapper->second},
             bytes_per_block * double(file.st_blocks));
  }
}

}  // namespace hiwater
