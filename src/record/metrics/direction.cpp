#include "record/metrics/direction.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view time_words =
    " s sec secs second seconds ms msec us usec µs μs ns nsec min minute minutes "
    "h hr hour hours day cycle cycles ";
constexpr std::string_view rate_words =
    " fps qps rps tps ips iops mips gips ipc bps kbps mbps gbps mibps gibps tops bw "
    "persec persecond ";
constexpr std::string_view duration_words = " time latency duration elapsed overhead ";
constexpr std::string_view cost_words =
    " b byte bytes kb mb gb kib mib gib mem memory rss alloc allocs allocations "
    "instructions cpucycles faults pagefaults misses branchmisses errors ";
constexpr std::string_view likely_gains =
    " score accuracy precision recall speed speedup efficiency hit hits rate ops ";
constexpr std::string_view likely_losses = " miss error fail failure drop loss fault ";

bool is_among(const std::string& word, std::string_view list) {
  return list.find(" " + word + " ") != std::string_view::npos;
}

/// Splits text into lower-case words: "bytesRead/10s" gives bytes, read, per, s.
Words words_of(std::string_view text) {
  const auto is_lower = [](char c) { return (c >= 'a' && c <= 'z') || (c & 0x80) != 0; };
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  std::string spaced;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    // Split camelCase, but not within a unit such as MiB or kB.
    const bool starts_word =
        is_upper(c) && at > 1 && is_lower(text[at - 1]) && is_lower(text[at - 2]);
    if (starts_word) spaced += ' ';
    spaced += c == '/' ? " per " : is_lower(c) || is_upper(c) ? std::string(1, c) : " ";
  }
  spaced = lower_case(spaced);
  const auto found = words(spaced);
  return {found.begin(), found.end()};
}

std::optional<Preference> preference_in(std::string_view text) {
  const Words all = words_of(text);
  const auto per = std::ranges::find(all, "per");
  // The numerator ends at "per", or at a condition such as "at 100 qps".
  const auto end = std::min(per, std::ranges::find(all, "at"));
  const auto numerator_has = [&](auto predicate) {
    return std::any_of(all.begin(), end, predicate);
  };
  const auto numerator_has_one_of = [&](std::string_view list) {
    return numerator_has([&](const std::string& word) { return is_among(word, list); });
  };
  const bool names_a_rate =
      numerator_has_one_of(rate_words) || numerator_has([](const std::string& word) {
        return word.ends_with("flops") || word.ends_with("throughput") ||
               word.ends_with("bandwidth");
      });
  // The last word is the unit, if there is one: "throughput_test_ms" is a time. But names cannot
  // contain a slash, so "throughput_gb_s" means GB/s.
  const std::string last = end == all.begin() ? "" : end[-1];
  if (is_among(last, " s sec ") && end - all.begin() > 1) {
    const bool follows_a_size = is_among(end[-2], " b bytes kb mb gb kib mib gib ");
    if (follows_a_size || names_a_rate) return Preference{Direction::higher, !follows_a_size};
  }
  if ((is_among(last, time_words) && !is_among(last, " min h ")) || is_among(last, duration_words))
    return Preference{Direction::lower};
  for (auto word = per; word != all.end() && word + 1 != all.end(); ++word) {
    if (*word == "per" && is_among(word[1], time_words)) return Preference{Direction::higher};
  }
  if (names_a_rate) return Preference{Direction::higher};
  if (numerator_has_one_of(likely_losses)) return Preference{Direction::lower, true};
  if (numerator_has_one_of(likely_gains) ||
      numerator_has([](const std::string& word) { return word.ends_with("flop"); }))
    return Preference{Direction::higher, true};
  if (numerator_has_one_of(cost_words) || numerator_has_one_of(duration_words))
    return Preference{Direction::lower};
  return std::nullopt;
}

}  // namespace

Preference preference_for(std::string_view metric, std::string_view unit,
                          std::string_view case_name) {
  const MetricTraits traits = traits_of(metric, unit);
  if (traits.better != Direction::lower || unit == unit::seconds || unit == unit::bytes ||
      unit == unit::joules)
    return {traits.better};
  if (const auto by_unit = preference_in(unit)) return *by_unit;
  constexpr Preference unknown{.is_guessed = true, .is_unknown = true};
  if (metric != "value") return preference_in(metric).value_or(unknown);
  // A case's name describes the work and may not describe the value, so this is only a guess.
  const auto by_case = preference_in(case_name.substr(case_name.rfind('.') + 1));
  return by_case ? Preference{by_case->better, true} : unknown;
}

std::optional<Direction> direction_to_store(Direction better, std::string_view metric,
                                            std::string_view unit) {
  if (better != Direction::lower) return better;
  const Preference inferred = preference_for(metric, unit);
  return inferred.better != better || inferred.is_guessed ? std::optional(better) : std::nullopt;
}

}  // namespace hiwater
