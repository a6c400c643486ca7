#include "judge/baseline.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "base/text/escape.hpp"
#include "base/text/vocabulary.hpp"
#include "judge/compare.hpp"
#include "judge/pairs.hpp"

namespace hiwater {
namespace {

/// A result's value of the baseline parameter, and a key made of its name and other parameters.
struct AxisPosition {
  std::string value;
  std::string match_key;
};

/// Replaces each whole-word occurrence of `value` in the command with a placeholder.
std::string mask_value(std::string command, const std::string& value) {
  const auto is_in_a_word = [&](std::size_t at) {
    return at < command.size() && std::isalnum(static_cast<unsigned char>(command[at])) != 0;
  };
  for (std::size_t at = 0; !value.empty() && (at = command.find(value, at)) != command.npos; ++at) {
    if (!is_in_a_word(at - 1) && !is_in_a_word(at + value.size()))
      command.replace(at, value.size(), "\1");
  }
  return command;
}

/// Nothing if the result lacks the parameter. `ignores_command` leaves the command out of the key.
std::optional<AxisPosition> position_on(const std::string& axis, const Result& result,
                                        const Source& source, bool ignores_command) {
  if (const std::string* value = result.params.find(axis)) {
    Params others;
    for (const auto& [name, text] : result.params) {
      // Only GPU cases get cache=hot from the harness, and their baseline may be a CPU case.
      if (name != axis && !(name == "cache" && text == "hot")) others[name] = text;
    }
    std::string name = result.name;
    if (source.names_results_by_command() ||
        (result.command && name == shell_quoted(result.command->arguments))) {
      name = ignores_command ? "" : mask_value(name, *value);
    } else if (name.ends_with(']')) {
      name.resize(std::min(name.find('['), name.size()));  // pytest's "test_sort[naive-64]".
    }
    return AxisPosition{*value, case_key({name, others})};
  }
  // Google Benchmark keeps parameters in the name: "sort/impl:1/n:64".
  const std::string prefix = "/" + axis + ":";
  const std::size_t start = result.name.find(prefix);
  if (start == std::string::npos) return std::nullopt;
  const std::size_t from = start + prefix.size();
  const std::size_t length = result.name.find('/', from) - from;
  return AxisPosition{result.name.substr(from, length),
                      case_key({std::string(result.name).erase(from, length), result.params})};
}

[[noreturn]] void throw_no_pairs(const std::vector<Record>& records,
                                 const ParameterValue& baseline) {
  std::set<std::string> values;
  std::set<std::string> names;
  for (const Record& record : records) {
    for (const Result& result : record.results) {
      if (const auto position = position_on(baseline.name, result, record.source, true))
        values.insert(position->value);
      for (const auto& [name, value] : result.params) names.insert(name);
    }
  }
  const auto listed = [](const std::set<std::string>& all) {
    return all.empty() ? "none" : join({all.begin(), all.end()}, ", ");
  };
  throw Error(fmt::format("{}: no two results differ only in that one has {}={}",
                          vocabulary().baseline, baseline.name, baseline.value),
              values.empty()
                  ? "their parameters are: " + listed(names)
                  : fmt::format("the values of {} are: {}", baseline.name, listed(values)));
}

/// Whether the parameters alone identify each baseline result, so that commands need not match.
bool params_identify_baselines(const std::vector<Record>& records, const ParameterValue& baseline) {
  std::map<std::string, std::string> names;
  for (const Record& record : records) {
    for (const Result& result : record.results) {
      const auto position = position_on(baseline.name, result, record.source, true);
      if (position && position->value == baseline.value &&
          names.try_emplace(position->match_key, result.name).first->second != result.name)
        return false;
    }
  }
  return true;
}

/// Prefers the harness's own paired intervals, which are far narrower than unpaired ones.
void use_paired_intervals(Comparison& comparison, const Record& record,
                          const ParameterValue& baseline) {
  std::map<std::string, const BaselineVerdict*> paired;
  for (const Result& result : record.results) {
    const std::optional<BaselineVerdict>& stored = result.baseline;
    if (stored && stored->axis == baseline.name && stored->value == baseline.value)
      paired[case_key(result)] = &*stored;
  }
  // A paired case's rates follow from its time, and would repeat that verdict less precisely.
  std::erase_if(comparison.verdicts, [&](const Verdict& verdict) {
    return paired.contains(verdict.subject.case_key()) && verdict.subject.traits().is_named_by_unit;
  });
  for (Verdict& verdict : comparison.verdicts) {
    const auto found = paired.find(verdict.subject.case_key());
    if (found == paired.end() || found->second->metric != verdict.subject.metric) continue;
    const BaselineVerdict& stored = *found->second;
    if (!stored.ratio || !stored.low || !stored.high || !(verdict.base > 0.0)) {
      verdict = {verdict.subject, verdict.place, Outcome::unsure, verdict.base, verdict.value};
      verdict.reason = stored.reason;
      continue;
    }
    const Verdict unpaired = verdict;
    verdict = decide(unpaired.subject,
                     {.scale = LogScale({}),
                      .base = *unpaired.base,
                      .shift = std::log(*stored.ratio),
                      .interval = stats::Interval{std::log(*stored.low), std::log(*stored.high)},
                      .remedy = "run the program again with this threshold"},
                     comparison.threshold, 0);
    verdict.value = unpaired.value;
    verdict.place = unpaired.place;
  }
}

}  // namespace

Comparison compare_with_baseline(const std::vector<Record>& records, const ParameterValue& baseline,
                                 const History& history, ChosenDirections& chosen,
                                 double threshold) {
  const bool ignores_command = params_identify_baselines(records, baseline);
  // compare_records matches by case, so each baseline is copied under each of its candidates'
  // names.
  std::map<std::string, std::map<std::string, const Result*>> by_match_key;  // By match_key, case.
  std::vector<Record> candidates;
  for (const Record& record : records) {
    Record& candidate = candidates.emplace_back(record);
    candidate.results.clear();
    for (const Result& result : record.results) {
      const auto position = position_on(baseline.name, result, record.source, ignores_command);
      if (!position || position->value == baseline.value || result.status == Status::skipped)
        continue;
      by_match_key[position->match_key].emplace(case_key(result), &result);
      candidate.results.push_back(result);
    }
  }
  bool has_pairs = false;
  std::vector<UnjudgedCase> failed;
  std::vector<Record> bases;
  for (const Record& record : records) {
    Record& base = bases.emplace_back(record);
    base.results.clear();
    for (const Result& result : record.results) {
      const auto position = position_on(baseline.name, result, record.source, ignores_command);
      if (!position || position->value != baseline.value) continue;
      if (result.status == Status::failed)
        failed.push_back({result.name, result.params, result.message});
      for (const auto& [key, other] : by_match_key[position->match_key]) {
        Result& copy = base.results.emplace_back(result);
        copy.name = other->name;
        copy.params = other->params;
        has_pairs = true;
      }
    }
  }
  if (!has_pairs) throw_no_pairs(records, baseline);
  Comparison comparison = compare_records(bases, candidates, history, chosen, threshold);
  if (records.size() == 1) use_paired_intervals(comparison, records.front(), baseline);
  std::erase_if(comparison.verdicts, is_negligible_memory);
  comparison.failed.insert(comparison.failed.end(), failed.begin(), failed.end());
  std::set<std::string> reported;
  for (const Verdict& verdict : comparison.verdicts) reported.insert(verdict.subject.title());
  for (const UnjudgedCase& unmatched : std::exchange(comparison.appeared, {})) {
    if (const std::string title = title_of({unmatched.name, unmatched.params});
        reported.insert(title).second)
      comparison.notes.push_back(title + " has no baseline with figures");
  }
  return comparison;
}

}  // namespace hiwater
