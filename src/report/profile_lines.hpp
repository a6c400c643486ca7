#pragma once

// Aggregates a profile for display, by source line instead of by call stack. An amount that has no
// source line, such as mapped files, gets one entry for each kind.

#include <string>
#include <vector>

#include "base/text/units.hpp"
#include "record/profiles/profile.hpp"

namespace hiwater {

struct ProfileLine {
  std::string kind;      ///< The name of a `RowKind`.
  std::string place;     ///< "train.py:58", or else a description of the kind.
  std::string source;    ///< The line's text, or else its function.
  bool is_code = false;  ///< `place` is a location in code.
  const char* unit = unit::bytes;
  double value = 0;
  double standard_error = 0;
  int processes = 0;            ///< How many processes contribute, or 0 if unknown.
  double bytes_per_second = 0;  ///< Its growth rate, or 0.
  double blocks = 0;            ///< How many allocations, or 0 if unknown.
  bool is_import = false;
  std::vector<double> by_rank;  ///< For a job, `value` in each rank.

  /// Amounts by name, in the order of the rows.
  using Amounts = std::vector<std::pair<std::string, double>>;
  Amounts labels;                  ///< `value` by the rows' labels: files, programs or devices.
  Amounts notes;                   ///< How much of `value` each of the rows' notes is true of.
  std::vector<ProfileLine> parts;  ///< By what the line calls, which is their `place`.

  /// Adds the other's amounts, labels, notes and parts to this line's.
  void absorb(const ProfileLine& other);

  /// `place`, followed by the kind unless that is an ordinary allocation or CPU sample.
  std::string title() const;

  /// The sampling error, as two standard errors: "± 7%". Empty if it is negligible.
  std::string margin() const;

  /// "copied by 2 forks", "libtorch_cpu.so 181 MiB", "still growing, 9 MiB/s".
  std::string remark() const;
};

/// Adds to the entry for the same line, or appends one.
void add_line(std::vector<ProfileLine>& lines, const ProfileLine& line);

ProfileLine line_of(const Profile& profile, const Profile::Row& row);

/// The profile's lines, largest first, followed by lines that are only in `growing`, the profile of
/// growth rates. `growing` may be null. If `device` is given, only that device's rows count.
std::vector<ProfileLine> lines_of(const Profile& profile, const Profile* growing = nullptr,
                                  const std::string* device = nullptr);

/// The device labels in a GPU profile, largest total first. The empty label comes last.
std::vector<std::string> devices_in(const Profile& profile);

/// For a flame graph: the names of a row's frames, outermost first, with its kind as a frame.
std::vector<std::string> path_of(const Profile& profile, const Profile::Row& row);

}  // namespace hiwater
