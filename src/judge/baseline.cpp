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

/// A result's value of the parameter, and a key for all the rest that tells it from others.
struct PlaceOnAxis {
  std::string value;
  std::string rest;
};

/// A command with a mark wherever the value stands as a word of its own.
std::string without_value(std::string command, const std::string& value) {
  const auto is_in_a_word = [&](std::size_t at) {
    return at < command.size() && std::isalnum(static_cast<unsigned char>(command[at])) != 0;
  };
  for (std::size_t at = 0; !value.empty() && (at = command.find(value, at)) != command.npos; ++at) {
    if (!is_in_a_word(at - 1) && !is_in_a_word(at + value.size()))
      command.replace(at, value.size(), "\1");
  }
  return command;
}

/// With `masks_all`, commands are alike whatever their text.
std::optional<PlaceOnAxis> place_on(const std::string& axis, const Result& result,
                                    const Source& source, bool masks_all) {
  if (const std::string* value = result.params.find(axis)) {
    Params others;
    for (const auto& [name, own] : result.params) {
      // The harness gives this to device cases alone, which may well have a baseline on the host.
      if (name != axis && !(name == "cache" && own == "hot")) others[name] = own;
    }
    std::string name = result.name;
    if (source.names_results_by_command() ||
        (result.command && name == shell_quoted(result.command->arguments))) {
      name = masks_all ? "" : without_value(name, *value);
    } else if (name.ends_with(']')) {
      name.resize(std::min(name.find('['), name.size()));  // pytest's "test_sort[naive-64]".
    }
    return PlaceOnAxis{*value, case_key({name, others})};
  }
  // Google Benchmark keeps them in the name: "sort/impl:1/n:64".
  const std::string mark = "/" + axis + ":";
  const std::size_t start = result.name.find(mark);
  if (start == std::string::npos) return std::nullopt;
  const std::size_t from = start + mark.size();
  const std::size_t length = result.name.find('/', from) - from;
  return PlaceOnAxis{result.name.substr(from, length),
                     case_key({std::string(result.name).erase(from, length), result.params})};
}

[[noreturn]] void refuse(const std::vector<Record>& records, const ParameterValue& baseline) {
  std::set<std::string> values;
  std::set<std::string> names;
  for (const Record& record : records) {
    for (const Result& result : record.results) {
      if (const auto place = place_on(baseline.name, result, record.source, true))
        values.insert(place->value);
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

/// Whether the parameters alone tell the baselines apart, so that no name need be matched.
bool are_told_apart_by_params(const std::vector<Record>& records, const ParameterValue& baseline) {
  std::map<std::string, std::string> names;
  for (const Record& record : records) {
    for (const Result& result : record.results) {
      const auto place = place_on(baseline.name, result, record.source, true);
      if (place && place->value == baseline.value &&
          names.try_emplace(place->rest, result.name).first->second != result.name)
        return false;
    }
  }
  return true;
}

/// Two that were timed in turns have a far narrower interval than their samples would give.
void use_pairs(Comparison& comparison, const Record& record, const ParameterValue& baseline) {
  std::map<std::string, const BaselineVerdict*> paired;
  for (const Result& result : record.results) {
    const std::optional<BaselineVerdict>& own = result.baseline;
    if (own && own->axis == baseline.name && own->value == baseline.value)
      paired[case_key(result)] = &*own;
  }
  // Its rates follow from its time, and would only say the same less surely.
  std::erase_if(comparison.verdicts, [&](const Verdict& verdict) {
    return paired.contains(verdict.subject.case_key()) && verdict.subject.traits().unit_names_it;
  });
  for (Verdict& verdict : comparison.verdicts) {
    const auto found = paired.find(verdict.subject.case_key());
    if (found == paired.end() || found->second->metric != verdict.subject.metric) continue;
    const BaselineVerdict& own = *found->second;
    if (!own.ratio || !own.low || !own.high || !(verdict.base > 0.0)) {
      verdict = {verdict.subject, verdict.place, Outcome::unsure, verdict.base, verdict.value};
      verdict.reason = own.reason;
      continue;
    }
    const Verdict before = verdict;
    verdict = decide(before.subject,
                     {.scale = LogScale({}),
                      .base = *before.base,
                      .shift = std::log(*own.ratio),
                      .interval = stats::Interval{std::log(*own.low), std::log(*own.high)},
                      .remedy = "run the program again with this threshold"},
                     comparison.threshold, 0);
    verdict.value = before.value;
    verdict.place = before.place;
  }
}

}  // namespace

Comparison compare_with_baseline(const std::vector<Record>& records, const ParameterValue& baseline,
                                 const History& history, ChosenDirections& chosen,
                                 double threshold) {
  const bool masks_all = are_told_apart_by_params(records, baseline);
  // Each baseline stands in under the name of every result that is held against it.
  std::map<std::string, std::map<std::string, const Result*>> others;  // By `rest`, and case.
  std::vector<Record> candidates;
  for (const Record& record : records) {
    Record& candidate = candidates.emplace_back(record);
    candidate.results.clear();
    for (const Result& result : record.results) {
      const auto place = place_on(baseline.name, result, record.source, masks_all);
      if (!place || place->value == baseline.value || result.status == Status::skipped) continue;
      others[place->rest].emplace(case_key(result), &result);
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
      const auto place = place_on(baseline.name, result, record.source, masks_all);
      if (!place || place->value != baseline.value) continue;
      if (result.status == Status::failed)
        failed.push_back({result.name, result.params, result.message});
      for (const auto& [key, other] : others[place->rest]) {
        Result& stand_in = base.results.emplace_back(result);
        stand_in.name = other->name;
        stand_in.params = other->params;
        has_pairs = true;
      }
    }
  }
  if (!has_pairs) refuse(records, baseline);
  Comparison comparison = compare_records(bases, candidates, history, chosen, threshold);
  if (records.size() == 1) use_pairs(comparison, records.front(), baseline);
  std::erase_if(comparison.verdicts, is_of_no_memory);
  comparison.failed.insert(comparison.failed.end(), failed.begin(), failed.end());
  std::set<std::string> told;
  for (const Verdict& verdict : comparison.verdicts) told.insert(verdict.subject.title());
  for (const UnjudgedCase& one : std::exchange(comparison.appeared, {})) {
    if (const std::string title = title_of({one.name, one.params}); told.insert(title).second)
      comparison.notes.push_back(title + " has no baseline with figures");
  }
  return comparison;
}

}  // namespace hiwater
