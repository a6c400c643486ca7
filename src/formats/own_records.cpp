// Reads hiwater's own JSON records: {"hiwater": 1, "results": [{"name": "sort", "metrics": …}]}.

#include <algorithm>

#include "formats/format.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

bool is_own_record(const json::Node& root) { return root.number_at("hiwater").has_value(); }

Record read_own_record(const json::Node& root, const ReadHints& /*hints*/) {
  require_result_count_within_limit(root.items_at("results").size());
  Record record = read_whole_record(root);
  // An explicit "commit": null means that there was no commit, so none may be filled in later.
  const auto members = root.members();
  record.says_no_commit =
      !record.commit &&
      std::any_of(members.begin(), members.end(), [](auto& m) { return m.first == "commit"; });
  return record;
}

}  // namespace

Format hiwater_format() {
  return {.title = "its own records",
          .source = nullptr,  // Each record names its own source.
          .recognises_json = is_own_record,
          .read_document = read_own_record,
          .typical_json_keys = "hiwater",
          .may_be_empty = true};
}

}  // namespace hiwater
