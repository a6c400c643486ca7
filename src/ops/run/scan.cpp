#include "ops/run/scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text/text.hpp"
#include "base/text/vocabulary.hpp"
#include "hiwater/error.hpp"

namespace hiwater {
namespace {

Error bad_scan(const std::string& what, const std::string& remedy) {
  return Error(fmt::format("{}: {}", vocabulary().scan, what), remedy);
}

/// A whole number from 0 to 10^15, which a double represents exactly.
std::optional<FitSearch::Value> scan_number_in(std::string_view text) {
  const auto number = to_number<FitSearch::Value>(text);
  return number && *number >= 0 && *number <= 1'000'000'000'000'000 ? number : std::nullopt;
}

/// Returns nothing if `text` is not meant as a range, such as the path "../a". Throws if malformed.
std::optional<FitSearch::Choices> range_in(std::string_view text) {
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos || !to_number<double>(text.substr(0, dots)))
    return std::nullopt;
  const auto rest = split(text.substr(dots + 2), ':');
  const auto first = scan_number_in(text.substr(0, dots));
  const auto last = scan_number_in(rest[0]);
  const auto step = scan_number_in(rest.size() > 1 ? rest[1] : "1");
  if (!first || !last || !step || *first > *last || *step == 0 || rest.size() > 2) {
    throw bad_scan(fmt::format("'{}' is no range", text),
                   "give whole numbers that rise, as in 1..64, or with a step, 8..64:8");
  }
  return FitSearch::Choices{{}, *first, *last, *step};
}

}  // namespace

Scan::Scan(const std::string& typed, const std::vector<std::string>& command)
    : name_(typed.substr(0, typed.find('='))) {
  if (name_.empty() || name_.size() + 1 >= typed.size())
    throw bad_scan(fmt::format("'{}' is not NAME=VALUES", typed),
                   "for example, n=8,16,32 or n=1..64");
  const std::string_view values = std::string_view(typed).substr(name_.size() + 1);
  range_ = range_in(values);
  for (const std::string_view value :
       range_ ? std::vector<std::string_view>() : split(values, ',')) {
    if (value.empty() || std::ranges::count(listed_, value) > 0)
      throw bad_scan(fmt::format("'{}' has a value that is empty, or comes twice", typed),
                     "mend it");
    listed_.emplace_back(value);
  }
  if (filled_in(command, "") == command) {
    throw bad_scan(fmt::format("the command has no {{{}}}", name_),
                   "write that where the value belongs");
  }
}

std::vector<std::string> Scan::values() const {
  constexpr FitSearch::Value max_values = 1000;
  if (!range_) return listed_;
  if ((range_->last - range_->first) / range_->step >= max_values) {
    throw bad_scan(fmt::format("{} has more than {} values", name_, max_values),
                   "give a step, as in 0..4096:256, or have `hiwater fit` search it");
  }
  std::vector<std::string> all;
  for (FitSearch::Value value = range_->first; value <= range_->last; value += range_->step)
    all.push_back(std::to_string(value));
  return all;
}

FitSearch::Choices Scan::choices() const {
  if (range_) return *range_;
  std::set<FitSearch::Value> numbers;
  for (const std::string& value : listed_) {
    const auto number = scan_number_in(value);
    if (!number)
      throw bad_scan(fmt::format("'{}' is no whole number", value), "only those can be searched");
    numbers.insert(*number);
  }
  return {{numbers.begin(), numbers.end()}};
}

std::vector<std::string> Scan::filled_in(std::vector<std::string> command,
                                         const std::string& value) const {
  const std::string placeholder = "{" + name_ + "}";
  for (std::string& word : command) {
    for (std::size_t at = 0; (at = word.find(placeholder, at)) != std::string::npos;
         at += value.size())
      word.replace(at, placeholder.size(), value);
  }
  return command;
}

}  // namespace hiwater
