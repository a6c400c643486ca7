#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "record/profiles/stack.hpp"

namespace hiwater {

/// Where an amount comes from, by call stack. It explains a result's figures, and is never judged
/// in their place.
class Profile {
 public:
  struct Row {
    std::string kind;  ///< What sort of amount it is, if the profile has several.
    StackTree::Node stack = StackTree::empty_stack;
    double value = 0;
    std::string label;  ///< The file, the program or the device that it is of.

    double standard_error = 0;        ///< Of what was sampled.
    int processes = 0;                ///< How many have a part in it, where that is known.
    std::optional<std::size_t> site;  ///< The frame to name it by: the user's own, if any is.
    std::string source;               ///< The text of that frame's line.
    std::vector<double> series;       ///< Its values along a timeline.
  };

  /// `quantity` is what the values are, as a record's JSON names it: "bytes", say.
  Profile(std::string name, std::string quantity)
      : name_(std::move(name)), quantity_(std::move(quantity)) {}

  /// Amounts of one kind, stack and label add up to one row, which is returned.
  Row& add(const std::string& kind, const Stack& stack, double value,
           const std::string& label = {});

  /// Largest first, but for a row of the kind "rest".
  void sort();

  double total() const;

  const std::string& name() const { return name_; }
  const std::string& quantity() const { return quantity_; }
  const StackTree& stacks() const { return stacks_; }

  /// In the order in which each first came, until they are sorted.
  const std::vector<Row>& rows() const { return rows_; }

 private:
  std::string name_;
  std::string quantity_;
  StackTree stacks_;
  std::vector<Row> rows_;
  std::map<std::tuple<StackTree::Node, std::string, std::string>, std::size_t> row_by_key_;
};

namespace profile {
constexpr const char* host = "host";
constexpr const char* gpu = "gpu";
constexpr const char* cpu = "cpu";
constexpr const char* growing = "growing";
}  // namespace profile

/// Why a request to a GPU did not fit.
namespace shortage {
constexpr const char* full = "full";
constexpr const char* fragmented = "fragmented";  ///< There was room, but in pieces.
constexpr const char* capped = "capped";          ///< The device had room, and the pool a limit.
constexpr const char* too_large = "too_large";    ///< It would not fit into an empty device.
}  // namespace shortage

/// A request that could not be met, and what was held at that moment.
struct OutOfMemory {
  std::string memory;
  std::string outcome;           ///< "failed", "survived", or "killed" while it was being filled.
  Profile request{"", "bytes"};  ///< One row.
  Profile held{"held", "bytes"};
  std::optional<double> seconds;
  std::string phase;
  int pid = 0;  ///< It is not stored.

  // These are for a GPU.
  std::string cause;                  ///< One of `shortage`.
  Profile pinned{"pinned", "bytes"};  ///< A pool's free space, by the blocks that lie beside it.
  std::optional<double> device_free;
};

/// The host's memory over time, by line. Each row has a series, and its highest value.
struct StackedTimeline {
  std::vector<double> seconds;
  double peak_seconds = 0;
  Profile rows{"rows", "bytes"};
};

/// All that explains a result's figures.
struct Why {
  std::vector<Profile> profiles;
  std::optional<OutOfMemory> out_of_memory;
  std::optional<StackedTimeline> timeline;

  /// Null if there is none of that name.
  const Profile* find(std::string_view name) const;

  /// The one of that name, which is added if need be.
  Profile& obtain(const char* name, const char* quantity);
};

}  // namespace hiwater
