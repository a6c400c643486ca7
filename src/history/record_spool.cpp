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

constexpr std::size_t max_buffered_bytes = 2 * mib;

/// Precedes each record in the file: the sizes of its four strings, then its result count.
using SpoolHeader = std::array<std::size_t, 5>;

template <class Text>
auto string_fields_of(Text& record) {
  return std::array{&record.id, &record.origin, &record.heading, &record.results};
}

Error spool_error() {
  return Error(fmt::format("cannot keep the import in a temporary file: {}", system_message()),
               "set TMPDIR to a folder with room for it");
}

Descriptor open_unlinked_temporary_file() {
  // /tmp comes last because it is often a tmpfs, which uses RAM.
  for (const std::string& folder : {environment_variable("TMPDIR").value_or(""),
                                    std::string("/var/tmp"), std::string("/tmp")}) {
    std::string path = folder + "/hiwater-XXXXXX";
    Descriptor file(folder.empty() ? -1 : ::mkostemp(path.data(), O_CLOEXEC));
    if (file && ::unlink(path.c_str()) == 0) return file;
  }
  throw spool_error();
}

void read_exactly(const Descriptor& file, void* into, std::size_t size, off_t& offset) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count =
        ::pread(file.number(), static_cast<char*>(into) + done, size - done, offset);
    if (count <= 0) throw spool_error();
    done += count;
    offset += count;
  }
}

}  // namespace

void RecordSpool::add(RecordText record) {
  if (buffered_bytes_ > max_buffered_bytes) spill_to_file();
  buffered_bytes_ += sizeof record + record.heading.size() + record.results.size();
  buffered_.push_back(std::move(record));
  ++size_;
}

void RecordSpool::spill_to_file() {
  if (!file_) file_ = open_unlinked_temporary_file();
  std::string bytes;
  for (const RecordText& record : std::exchange(buffered_, {})) {
    const SpoolHeader header{record.id.size(), record.origin.size(), record.heading.size(),
                             record.results.size(),

                             record.result_count};
    bytes.append(reinterpret_cast<const char*>(header.data()), sizeof header);
    for (const std::string* text : string_fields_of(record)) bytes += *text;
  }
  if (!write_all(file_.number(), bytes)) throw spool_error();
  buffered_bytes_ = 0;
}

void RecordSpool::read_batches(std::size_t max_records, std::size_t max_bytes,
                               const std::function<void(std::vector<RecordText>)>& on_batch) const {
  std::vector<RecordText> batch;
  std::size_t bytes = 0;
  const auto add_to_batch = [&](RecordText record) {
    bytes += record.results.size();
    batch.push_back(std::move(record));
    if (batch.size() < max_records && bytes < max_bytes) return;
    on_batch(std::exchange(batch, {}));
    bytes = 0;
  };
  off_t offset = 0;
  for (std::size_t left = size_ - buffered_.size(); left > 0; --left) {
    SpoolHeader header{};
    read_exactly(file_, header.data(), sizeof header, offset);
    RecordText record{.result_count = header.back()};
    std::size_t at = 0;
    for (std::string* text : string_fields_of(record)) {
      text->resize(header.at(at++));
      read_exactly(file_, text->data(), text->size(), offset);
    }
    add_to_batch(std::move(record));
  }
  for (const RecordText& record : buffered_) add_to_batch(record);
  if (!batch.empty()) on_batch(std::move(batch));
}

}  // namespace hiwater
