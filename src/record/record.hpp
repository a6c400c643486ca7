#pragma once

// A `Record` holds the results of one invocation, with its machine and commit. Every measurement
// and import produces one. All figures are in base units.

#include <optional>
#include <string>
#include <vector>

#include "record/job.hpp"
#include "record/params.hpp"
#include "record/result.hpp"
#include "record/source.hpp"

namespace hiwater {

/// An empty string or an absent number means unknown.
struct Machine {
  std::string name;
  std::string os;
  std::string kernel;
  std::string arch;
  std::string cpu;
  std::optional<int> cpu_count;
  std::optional<Bytes> memory;
  std::vector<std::string> gpus;
  std::string gpu_driver;
};

struct Commit {
  std::string hash;
  std::optional<double> unix_time;
  std::string branch;
  std::string remote;  ///< Without credentials.
  bool dirty = false;
};

/// Whether the hashes and the dirty flags are equal, or both commits are absent.
bool is_same_code(const std::optional<Commit>& a, const std::optional<Commit>& b);

struct Record {
  std::optional<double> started_unix_time;
  Machine machine;
  std::optional<Commit> commit;
  std::vector<Result> results;
  Params environment;  ///< Python's version, packages and the like.
  Source source;
  bool says_no_commit = false;  ///< The file says that there was no commit, so do not fill one in.
  std::optional<Rank> rank;
  std::string unknown_fields;  ///< See unknown_fields.hpp.
};

/// Calls `visit` with each result, and then with its phases as cases.
template <class Visit>
void for_each_case(const Record& record, Visit visit) {
  for (const Result& result : record.results) {
    visit(result);
    for (const Result& phase : cases_of_phases(result)) visit(phase);
  }
}

/// A label for the machine and environment: "node7 python=3.12".
std::string place_of(const Machine& machine, const Params& environment);

/// The distinct names of the GPUs that a result used, or else of the machine's, joined by commas.
std::string devices_of(const Record& record, const Result& result);

/// Equal for records whose machine and environment make their figures comparable. The OS and driver
/// versions are left out, so that the effect of an update shows within one series.
std::string setup_key(const Record& record);

}  // namespace hiwater
