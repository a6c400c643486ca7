#include <algorithm>

#include "formats/format.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

MaybeRecord read_own(const json::Node& root, const ReadHints& /*hints*/) {
  if (!root.find("hiwater") || root.at("hiwater").kind() != json::Node::Kind::number)
    return std::nullopt;
  Record record = read_whole_record(root);
  const auto members = root.members();
  record.says_no_commit =
      !record.commit &&
      std::any_of(members.begin(), members.end(), [](auto& m) { return m.first == "commit"; });
  return record;
}

}  // namespace

Format hiwater_format() {
  return {.title = "its own records",
          .source = nullptr,
          .read_document = read_own,
          .telltale_keys = "hiwater",
          .may_be_empty = true};
}

}  // namespace hiwater
