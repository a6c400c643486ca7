#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/heap_optional.hpp"
#include "record/profiles/stack.hpp"

namespace hiwater {

/// What sets a row apart from the other rows of its line. It is kept when the stack is cut short.
struct RowDetail {
  /// What the line called, such as "BertModel.forward", or "importing torch._dynamo".
  std::string part;
  std::string note;  ///< Such as "on a native thread pool".

  static constexpr std::string_view import_prefix = "importing ";
  bool is_import() const { return part.starts_with(import_prefix); }
  auto operator<=>(const RowDetail&) const = default;
};

/// A quantity, such as bytes or CPU seconds, broken down by call stack. A profile explains a
/// result's figures, but limits and verdicts use the figures themselves.
class Profile {
 public:
  struct Row {
    std::string kind;  ///< The name of a `RowKind`, if the profile has several kinds.
    StackTree::Node stack = StackTree::empty_stack;
    double value = 0;
    std::string label;  ///< The file, program or device that the row belongs to.
    RowDetail detail;

    double standard_error = 0;        ///< The sampling error of `value`.
    int processes = 0;                ///< How many processes contribute, or 0 if unknown.
    std::optional<std::size_t> site;  ///< The frame that names the row: user code, if possible.
    std::string source;               ///< The source text of that frame's line.
    std::vector<double> series;       ///< The value at each time of a `StackedTimeline`.
    std::vector<double> by_rank;      ///< In a job's profile, the value in each rank.
    std::int64_t count = 0;           ///< How many allocations, or 0 if unknown.
  };

  /// `quantity` is the JSON key of the values, such as "bytes".
  Profile(std::string name, std::string quantity,
          StackTree::Equality equality = StackTree::Equality::by_line)
      : name_(std::move(name)), quantity_(std::move(quantity)), stacks_(equality) {}

  /// Adds `value` to the row with this kind, stack, label and detail, creating it if needed.
  Row& add(const std::string& kind, const Stack& stack, double value, const std::string& label = {},
           const RowDetail& detail = {});

  /// Sorts the largest row first. A row of the kind "rest" goes last.
  void sort();

  double total() const;

  /// Whether it adds up the ranks of a job.
  bool is_of_ranks() const { return !rows_.empty() && !rows_.front().by_rank.empty(); }

  const std::string& name() const { return name_; }
  const std::string& quantity() const { return quantity_; }
  const StackTree& stacks() const { return stacks_; }

  /// In insertion order until `sort` is called.
  const std::vector<Row>& rows() const { return rows_; }

 private:
  std::string name_;
  std::string quantity_;
  StackTree stacks_;
  std::vector<Row> rows_;
  std::map<std::tuple<StackTree::Node, std::string, std::string, RowDetail>, std::size_t>
      row_by_key_;
};

namespace profile {
constexpr const char* host = "host";
constexpr const char* gpu = "gpu";
constexpr const char* cpu = "cpu";
constexpr const char* growing = "growing";
// In these, each row's label names a process.
constexpr const char* host_by_process = "host_by_process";
constexpr const char* cpu_by_process = "cpu_by_process";
// In these, each row's label is the path of a phase.
constexpr const char* host_by_phase = "host_by_phase";
constexpr const char* cpu_by_phase = "cpu_by_phase";
// Only for a process that profiles itself.
constexpr const char* host_growth = "host_growth";  ///< What the peak adds to the start.
constexpr const char* host_kept = "host_kept";      ///< New blocks that are still live at the end.
}  // namespace profile

/// Why a GPU allocation failed: the values of `OutOfMemory::cause`.
namespace oom_cause {
constexpr const char* full = "full";
constexpr const char* fragmented = "fragmented";      ///< Enough was free, but not contiguous.
constexpr const char* private_pool = "private_pool";  ///< Enough was free, but set aside.
constexpr const char* capped = "capped";  ///< The pool hit its limit, though the device had room.
constexpr const char* too_large = "too_large";  ///< Larger than the whole device.
}  // namespace oom_cause

/// A failed allocation, and the memory that was in use at that time.
struct OutOfMemory {
  std::string memory;            ///< "host" or "gpu".
  std::string outcome;           ///< "failed", "survived", or "killed" while writing to the block.
  Profile request{"", "bytes"};  ///< One row.
  Profile held{"held", "bytes"};
  std::optional<double> seconds;
  std::string phase;
  int pid = 0;  ///< Not stored in records.

  // Only for a GPU.
  std::string cause;                  ///< One of `oom_cause`.
  Profile pinned{"pinned", "bytes"};  ///< Free pool space, by the live blocks that pin its segment.
  std::optional<double> device_free;
  bool has_expandable_segments = false;  ///< The process had turned on that setting of PyTorch.
};

/// Host memory over time, by source line. Each row has a `series`, and its maximum as its `value`.
struct StackedTimeline {
  std::vector<double> seconds;
  double peak_seconds = 0;
  Profile rows{"rows", "bytes"};
};

/// The profiles and other findings that explain a result's figures, as `hiwater why` reports them.
struct Why {
  std::vector<Profile> profiles;
  HeapOptional<OutOfMemory> out_of_memory;
  HeapOptional<StackedTimeline> timeline;

  /// Null if there is none of that name.
  const Profile* find(std::string_view name) const;

  /// The profile of that name, which is created if it is missing.
  Profile& find_or_add(const char* name, const char* quantity);
};

}  // namespace hiwater
