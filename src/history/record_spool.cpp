#include "history/record_spool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/system/environment.hpp"

namespace hiwater {
namespace {

constexpr std::size_t most_bytes_in_memory = 2 * mib;

/// The sizes of a record's six texts, and its count of results.
using SpoolHeader = std::array<std::size_t, 7>;

template <class Text>
auto texts_in(Text& record) {
  return std::array{&record.id,      &record.origin,   &record.heading,
                    &record.results, &record.plain_id, &record.plain_origin};
}

Error spool_trouble() {
  return Error(fmt::format("cannot keep the import in a temporary file: {}", system_message()),
               "set TMPDIR to a folder with room for it");
}

Descriptor nameless_file() {
  // /tmp comes last, as it is often memory.
  for (const std::string& folder : {environment_variable("TMPDIR").value_or(""),
                                    std::string("/var/tmp"), std::string("/tmp")}) {
    std::string path = folder + "/hiwater-XXXXXX";
    Descriptor file(folder.empty() ? -1 : ::mkostemp(path.data(), O_CLOEXEC));
    if (file && ::unlink(path.c_str()) == 0) return file;
  }
  throw spool_trouble();
}

void read_exactly(const Descriptor& file, void* into, std::size_t size, off_t& offset) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count =
        ::pread(file.number(), static_cast<char*>(into) + done, size - done, offset);
    if (count <= 0) throw spool_trouble();
    done += count;
    offset += count;
  }
}

}  // namespace

void RecordSpool::add(RecordText record) {
  if (latest_bytes_ > most_bytes_in_memory) move_to_file();
  latest_bytes_ += sizeof record + record.heading.size() + record.results.size();
  latest_.push_back(std::move(record));
  ++size_;
}

void RecordSpool::move_to_file() {
  if (!file_) file_ = nameless_file();
  std::string bytes;
  for (const RecordText& record : std::exchange(latest_, {})) {
    const SpoolHeader header{record.id.size(),       record.origin.size(),
                             record.heading.size(),  record.results.size(),
                             record.plain_id.size(), record.plain_origin.size(),
                             record.result_count};
    bytes.append(reinterpret_cast<const char*>(header.data()), sizeof header);
    for (const std::string* text : texts_in(record)) bytes += *text;
  }
  if (!write_all(file_.number(), bytes)) throw spool_trouble();
  latest_bytes_ = 0;
}

void RecordSpool::read_batches(std::size_t most_records, std::size_t most_bytes,
                               const std::function<void(std::vector<RecordText>)>& take) const {
  std::vector<RecordText> batch;
  std::size_t bytes = 0;
  const auto gather = [&](RecordText record) {
    bytes += record.results.size();
    batch.push_back(std::move(record));
    if (batch.size() < most_records && bytes < most_bytes) return;
    take(std::exchange(batch, {}));
    bytes = 0;
  };
  off_t offset = 0;
  for (std::size_t left = size_ - latest_.size(); left > 0; --left) {
    SpoolHeader header{};
    read_exactly(file_, header.data(), sizeof header, offset);
    RecordText record{.result_count = header.back()};
    std::size_t at = 0;
    for (std::string* text : texts_in(record)) {
      text->resize(header.at(at++));
      read_exactly(file_, text->data(), text->size(), offset);
    }
    gather(std::move(record));
  }
  for (const RecordText& record : latest_) gather(record);
  if (!batch.empty()) take(std::move(batch));
}

}  // namespace hiwater
