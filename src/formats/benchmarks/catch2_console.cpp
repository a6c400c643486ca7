// Catch2's console reporter, of versions 2 and 3.

#include <utility>

#include "base/text/text.hpp"
#include "formats/figures.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

/// Takes a time off the end of a line's words.
std::optional<double> take_last_time(std::vector<std::string_view>& all) {
  if (all.size() < 2) return std::nullopt;
  const std::string unit = lower_case(all.back());
  const BaseUnit base = to_base_unit(unit == "m" ? "min" : unit);
  const auto number = number_in(all[all.size() - 2]);
  if (base.name != unit::seconds || !(number >= 0.0)) return std::nullopt;
  all.resize(all.size() - 2);
  return *number * base.factor;
}

/// A benchmark has a line with its name, counts and estimated time, one of means and one of
/// deviations. Without analysis the first is all, and ends in the mean.
class Catch2Console {
 public:
  void read(const std::string& line) {
    const std::vector<std::string_view> all = words(line);
    if (all.empty()) return;
    if (line.starts_with("-----") || line.starts_with("=====")) {
      pass_rule();
    } else if (line.starts_with(".....")) {
      title_ = block_before_;  // The title and its place in the source each follow a rule.
    } else if (lower_case(line).starts_with("benchmark name") &&
               contains_any_case(line, "samples")) {
      place_ = Place::heading;
      has_analysis_ = lower_case(all.back()) != "mean";
    } else if (place_ == Place::outside) {
      block_.emplace_back(trim(line));
    } else if (place_ == Place::table) {
      read_in_table(line, all);
    }
  }

  std::vector<Result> results;

 private:
  enum class Place { outside, heading, table };
  enum class Next { name, means, deviations };

  void pass_rule() {
    name_.clear();
    next_ = Next::name;
    place_ = place_ == Place::heading ? Place::table : Place::outside;
    block_before_ = std::exchange(block_, {});
  }

  Result& start(const std::string& last_part) {
    if (!last_part.empty()) name_.push_back(last_part);
    return results.emplace_back(Result{join(std::exchange(name_, {}), " "),
                                       {{"test", join(title_, " / ")}},
                                       Status::failed,
                                       "its figures are missing"});
  }

  void set_mean(double seconds) {
    results.back() = {.name = results.back().name,
                      .params = results.back().params,
                      .metrics = {mean_metric(seconds)}};
  }

  void read_in_table(const std::string& line, std::vector<std::string_view> all) {
    constexpr std::string_view failure = "Benchmark failed (";
    std::vector<double> times;
    while (const auto time = times.size() < 3 ? take_last_time(all) : std::nullopt)
      times.push_back(*time);
    const Next now = std::exchange(next_, Next::name);
    if (times.size() == 3 && now == Next::means) {
      set_mean(times.back());
      next_ = Next::deviations;
    } else if (times.size() == 3 && now == Next::deviations) {
      results.back().metrics.front().statistics["stddev"] = times.back();
    } else if (const std::size_t at = line.find(failure); at != std::string::npos) {
      const std::string_view message = trim(std::string_view(line).substr(at + failure.size()));
      (now == Next::means ? results.back() : start(std::string(trim(line.substr(0, at))))).message =
          message.substr(0, message.rfind(')'));
    } else if (times.size() == 1 && all.size() >= 2 && to_number<unsigned>(all.back()) &&
               to_number<unsigned>(all[all.size() - 2])) {
      start(join({all.begin(), all.end() - 2}, " "));
      if (has_analysis_) {
        next_ = Next::means;
      } else {
        set_mean(times.front());
      }
    } else if (now == Next::means) {
      next_ = now;  // The benchmark itself has printed something.
    } else {
      name_.emplace_back(trim(line));  // A long name is wrapped.
    }
  }

  Place place_ = Place::outside;
  Next next_ = Next::name;
  bool has_analysis_ = true;
  std::vector<std::string> block_;  // The lines since the last rule.
  std::vector<std::string> block_before_;
  std::vector<std::string> title_;
  std::vector<std::string> name_;
};

MaybeRecord read_catch2_console(const TextInput& input) {
  if (!contains_any_case(input.text, "benchmark name")) return std::nullopt;
  Catch2Console console;
  Lines lines(input);
  while (const auto line = lines.next()) console.read(without_colours(line->text));
  if (console.results.empty()) return std::nullopt;
  return Record{.results = std::move(console.results)};
}

}  // namespace

Format catch2_console_format() {
  return {.title = "Catch2", .source = "Catch2", .read_text = read_catch2_console};
}

}  // namespace hiwater
