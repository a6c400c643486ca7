// Reads the console reporter of Catch2 2 and 3. Under a header, each benchmark has three lines:
//   sort    100       8         2 ms      (name, samples, iterations, estimated run time)
//           2.5 us    2.4 us    2.6 us    (mean, low mean, high mean)
//           100 ns    90 ns     110 ns    (standard deviation, low, high)
// With analysis turned off there is only the first line, which then ends in the mean.

#include <utility>

#include "base/text/text.hpp"
#include "formats/figures.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

/// Removes a trailing time such as "2.5 us" from `tokens`, and returns it in seconds.
std::optional<double> take_last_time(std::vector<std::string_view>& tokens) {
  if (tokens.size() < 2) return std::nullopt;
  const std::string unit = lower_case(tokens.back());
  const BaseUnit base = to_base_unit(unit == "m" ? "min" : unit);
  const auto number = parse_cell_number(tokens[tokens.size() - 2]);
  if (base.name != unit::seconds || !(number >= 0.0)) return std::nullopt;
  tokens.resize(tokens.size() - 2);
  return *number * base.factor;
}

/// Joins the lines of a wrapped name. Catch2 wraps at a space, which it drops, or beside
/// punctuation. Failing both, it adds a hyphen in the column's last place.
std::string unwrapped(const std::vector<std::string>& lines) {
  constexpr std::size_t column_width = 35;
  const auto is_among = [](char character, std::string_view set) {
    return set.find(character) != std::string_view::npos;
  };
  std::string name;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const std::string& line = lines[at];
    name += line;
    if (at + 1 == lines.size()) break;
    const char last = line.back();
    const bool is_hyphenated = line.size() == column_width &&
                               line.find_first_of(" [({<|])}>.,:;*+-=&/\\") == column_width - 1 &&
                               last == '-';
    const bool is_lone_sign = line.size() > 1 && line[line.size() - 2] == ' ';
    if (is_hyphenated) name.pop_back();
    // The text does not say whether a space was dropped beside punctuation, so this is a guess.
    const std::string& next = lines[at + 1];
    const bool is_inside_a_word = (is_among(last, "/\\-=") && !is_lone_sign) ||
                                  line.ends_with("::") ||
                                  (is_among(next.front(), "<>:,)") && next[1] != ' ');
    if (!is_inside_a_word) name += ' ';
  }
  return name;
}

bool is_catch2_header(std::string_view line) {
  constexpr std::string_view start = "benchmark name";
  return contains_any_case(line.substr(0, start.size()), start) &&
         contains_any_case(line, "samples");
}

/// A state machine that is fed one line at a time.
class Catch2Console {
 public:
  void read(const std::string& line) {
    const std::vector<std::string_view> tokens = words(line);
    if (tokens.empty()) return;
    if (line.starts_with("-----") || line.starts_with("=====")) {
      on_horizontal_rule();
    } else if (line.starts_with(".....")) {
      // The dots end a test's banner: a rule, the title, another rule and the source location.
      title_ = previous_block_;
    } else if (is_catch2_header(line)) {
      section_ = Section::header;
      has_analysis_ = lower_case(tokens.back()) != "mean";
    } else if (section_ == Section::outside) {
      if (block_.size() < max_title_or_name_lines) block_.emplace_back(trim(line));
    } else if (section_ == Section::table) {
      read_in_table(line, tokens);
    }
  }

  std::vector<Result> results;

 private:
  static constexpr std::size_t max_title_or_name_lines = 100;

  enum class Section { outside, header, table };
  enum class ExpectedLine { name, means, deviations };

  void on_horizontal_rule() {
    name_.clear();
    expected_ = ExpectedLine::name;
    section_ = section_ == Section::header ? Section::table : Section::outside;
    previous_block_ = std::exchange(block_, {});
  }

  Result& start_result(const std::string& last_part) {
    if (!last_part.empty()) name_.push_back(last_part);
    return add_result(results, {unwrapped(std::exchange(name_, {})),
                                {{"test", join(title_, " / ")}},
                                Status::failed,
                                "its figures are missing"});
  }

  void set_mean(double seconds) {
    results.back() = {.name = results.back().name,
                      .params = results.back().params,
                      .metrics = {mean_metric(seconds)}};
  }

  void read_in_table(const std::string& line, std::vector<std::string_view> tokens) {
    constexpr std::string_view failure = "Benchmark failed (";
    std::vector<double> times;
    while (const auto time = times.size() < 3 ? take_last_time(tokens) : std::nullopt)
      times.push_back(*time);
    const ExpectedLine expected = std::exchange(expected_, ExpectedLine::name);
    if (times.size() == 3 && expected == ExpectedLine::means) {
      set_mean(times.back());
      expected_ = ExpectedLine::deviations;
    } else if (times.size() == 3 && expected == ExpectedLine::deviations) {
      results.back().metrics.front().statistics["stddev"] = times.back();
    } else if (const std::size_t at = line.find(failure); at != std::string::npos) {
      const std::string_view message = trim(std::string_view(line).substr(at + failure.size()));
      (expected == ExpectedLine::means ? results.back()
                                       : start_result(std::string(trim(line.substr(0, at)))))
          .message = message.substr(0, message.rfind(')'));
    } else if (times.size() == 1 && tokens.size() >= 2 && to_number<unsigned>(tokens.back()) &&
               to_number<unsigned>(tokens[tokens.size() - 2])) {
      start_result(join({tokens.begin(), tokens.end() - 2}, " "));
      if (has_analysis_) {
        expected_ = ExpectedLine::means;
      } else {
        set_mean(times.front());
      }
    } else if (expected == ExpectedLine::means) {
      expected_ = expected;  // Skip output that the benchmark itself printed.
    } else if (name_.size() < max_title_or_name_lines) {
      name_.emplace_back(trim(line));  // A long name is wrapped.
    }
  }

  Section section_ = Section::outside;
  ExpectedLine expected_ = ExpectedLine::name;
  bool has_analysis_ = true;
  std::vector<std::string> block_;  // The lines since the last rule.
  std::vector<std::string> previous_block_;
  std::vector<std::string> title_;
  std::vector<std::string> name_;
};

MaybeRecord read_catch2_console(const TextInput& input) {
  Catch2Console console;
  Lines lines(input);
  while (const auto line = lines.next()) console.read(std::string(line->text));
  if (console.results.empty()) return std::nullopt;
  return Record{.results = std::move(console.results)};
}

}  // namespace

Format catch2_console_format() {
  return {.title = "Catch2",
          .source = "Catch2",
          .recognises_line = is_catch2_header,
          .read_text = read_catch2_console};
}

}  // namespace hiwater
