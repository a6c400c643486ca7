#include "record/profiles/profile.hpp"

#include <algorithm>

#include "record/profiles/row_kind.hpp"

namespace hiwater {

Profile::Row& Profile::add(const std::string& kind, const Stack& stack, double value,
                           const std::string& label, const RowDetail& detail) {
  const StackTree::Node node = stacks_.intern(stack);
  const auto [entry, is_new] = row_by_key_.try_emplace({node, kind, label, detail}, rows_.size());
  if (is_new) rows_.push_back({kind, node, 0, label, detail});
  rows_[entry->second].value += value;
  return rows_[entry->second];
}

void Profile::sort() {
  const auto sort_key = [](const Row& row) {
    return std::pair(row.kind == name_of(RowKind::rest), -row.value);
  };
  std::stable_sort(rows_.begin(), rows_.end(),
                   [&](const Row& a, const Row& b) { return sort_key(a) < sort_key(b); });
  for (std::size_t at = 0; at < rows_.size(); ++at)
    row_by_key_[{rows_[at].stack, rows_[at].kind, rows_[at].label, rows_[at].detail}] = at;
}

double Profile::total() const {
  double sum = 0;
  for (const Row& row : rows_) sum += row.value;
  return sum;
}

Profile& Why::find_or_add(const char* name, const char* quantity) {
  const auto known = std::ranges::find(profiles, name, &Profile::name);
  return known != profiles.end() ? *known : profiles.emplace_back(name, quantity);
}

const Profile* Why::find(std::string_view name) const {
  for (const Profile& candidate : profiles) {
    if (candidate.name() == name) return &candidate;
  }
  return nullptr;
}

}  // namespace hiwater
