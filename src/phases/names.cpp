#include "phases/names.hpp"

#include <cstring>

#include "base/hash/mixing.hpp"

namespace hiwater::phases {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) >= 0x80;
}

bool is_separator(char c) { return c != '\0' && std::strchr(" _-#:=/.,", c); }

/// The length of the number at the start of the text. 0 if the digits begin a word, as in "2d".
std::size_t length_of_number(std::string_view text) {
  const bool is_address = text.starts_with("0x");
  std::size_t at = is_address ? 2 : 0;
  while (at < text.size() && (is_digit(text[at]) || (is_address && is_letter(text[at])))) ++at;
  return at < text.size() && is_letter(text[at]) ? 0 : at;
}

/// The length of the hash or UUID at the start of the text, or 0.
std::size_t length_of_identifier(std::string_view text) {
  const auto is_hexadecimal = [](char c) {
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
  };
  constexpr std::size_t min_length = 8;
  std::size_t at = 0;
  while (at < text.size() && (is_hexadecimal(text[at]) || (at >= min_length && text[at] == '-')))
    ++at;
  const bool is_whole = at >= min_length && (at == text.size() || !is_letter(text[at]));
  return is_whole && std::any_of(text.begin(), text.begin() + at, is_digit) ? at : 0;
}

class NameBuilder {
 public:
  void add(char c) {
    // Drop the separators that followed a leading number.
    if (size_ == 0 && dropped_number_ && is_separator(c)) return;
    if (size_ + 1 < name_.size()) name_[size_++] = c;
  }

  /// Trims the separators before a removed number. Returns whether the number was in brackets: the
  /// opening one is removed here, and the caller skips the closing one.
  bool drop_number(char next) {
    dropped_number_ = true;
    const auto trim = [this] {
      while (size_ > 0 && is_separator(name_[size_ - 1])) name_[--size_] = '\0';
    };
    trim();
    const bool is_bracketed = size_ > 0 && ((name_[size_ - 1] == '[' && next == ']') ||
                                            (name_[size_ - 1] == '(' && next == ')'));
    if (is_bracketed) name_[--size_] = '\0';
    trim();
    return is_bracketed;
  }

  Name finish() const { return size_ > 0 ? name_ : Name{dropped_number_ ? '#' : '?'}; }

 private:
  Name name_{};
  std::size_t size_ = 0;
  bool dropped_number_ = false;
};

}  // namespace

Name folded(std::string_view name, Numbers numbers) {
  NameBuilder builder;
  for (std::size_t at = 0; at < name.size();) {
    const bool is_in_a_word = at > 0 && (is_letter(name[at - 1]) || is_digit(name[at - 1]));
    std::size_t length =
        is_in_a_word ? 0 : length_of_identifier({name.data() + at, name.size() - at});
    const bool is_removable =
        numbers == Numbers::all ||
        (!is_in_a_word && (numbers == Numbers::standalone || name.substr(at).starts_with("0x")));
    if (length == 0 && is_digit(name[at]) && is_removable)
      length = std::max<std::size_t>(length_of_number({name.data() + at, name.size() - at}),
                                     numbers == Numbers::all);
    if (length == 0) {
      builder.add(name[at++]);
      continue;
    }
    at += length;
    if (builder.drop_number(at < name.size() ? name[at] : '\0')) ++at;
  }
  return builder.finish();
}

namespace {

/// Each member repeats the phases inside it. So outer families get less of the table than those
/// inside them, since a counter is usually outside the names that recur.
bool has_room_for_member(const PhaseTable& table, const Node& family) {
  constexpr std::uint32_t nodes_per_level = 1024;
  constexpr std::uint32_t max_levels = 4;
  std::uint32_t levels = 1;
  NodeId outer = family.parent;
  for (std::uint32_t step = 0; outer != no_node && outer < table.nodes.size() && step < max_depth;
       ++step) {
    levels += table.nodes[outer].family != no_node || table.nodes[outer].members > 0 ? 1 : 0;
    outer = table.nodes[outer].parent;
  }
  return family.members < max_family_members &&
         table.node_count() < nodes_per_level * std::min(levels, max_levels);
}

/// Uses open addressing. If two threads add the same name at once, the loser's node stays unused.
NodeId find_or_create(PhaseTable& table, NodeId parent, const Name& key, NodeId family) {
  const std::uint32_t depth = parent < table.nodes.size() ? table.nodes[parent].depth + 1 : 0;
  NodeId created = no_node;
  std::uint64_t hash = hash_of(key.data(), hash_combine(1, parent));
  for (std::size_t tries = 0; tries < table.nodes_by_hash.size(); ++tries, ++hash) {
    std::atomic<NodeId>& slot = table.nodes_by_hash[hash % table.nodes_by_hash.size()];
    NodeId known = slot;
    if (known == no_node && created == no_node) {
      if (family != no_node && !has_room_for_member(table, table.nodes[family])) return family;
      if (depth > max_depth || table.node_count() == table.nodes.size()) break;
      created = ++table.last_node;
      if (created >= table.nodes.size()) break;
      table.nodes[created].parent = parent;
      table.nodes[created].depth = depth;
      table.nodes[created].name = key;
      table.nodes[created].family = family;
    }
    if (known == no_node && slot.compare_exchange_strong(known, created)) {
      if (family != no_node) ++table.nodes[family].members;
      if (family == no_node && parent != interned_parent &&
          std::any_of(key.begin(), key.end(), is_digit))
        ++table.names_with_digits;
      return created;
    }
    const Node& node = table.nodes[known % table.nodes.size()];
    if (node.parent == parent && node.name == key) return known;
  }
  table.has_dropped = true;
  return no_node;
}

}  // namespace

NodeId node_for(PhaseTable& table, NodeId parent, std::string_view name) {
  const bool is_crowded = table.names_with_digits > max_names_with_digits;
  const Name key = folded(name, is_crowded ? Numbers::all : Numbers::standalone);
  const NodeId node = find_or_create(table, parent, key, no_node);
  // A family that has been entered itself is reported as one phase, so its members need no nodes.
  if (node == no_node || node >= table.nodes.size() || table.nodes[node].first_pid != 0 ||
      std::ranges::none_of(name, is_digit))
    return node;
  const Name numbered = folded(name, Numbers::none);
  return numbered == key ? node : find_or_create(table, parent, numbered, node);
}

}  // namespace hiwater::phases
