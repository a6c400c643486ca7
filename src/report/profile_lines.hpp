#pragma once

// A profile as people read it: one entry for each line of code, or each kind that no line owns.

#include <string>
#include <vector>

#include "base/text/units.hpp"
#include "record/profiles/profile.hpp"

namespace hiwater {

struct ProfileLine {
  std::string kind;
  std::string place;   ///< "train.py:58", or what the memory is.
  std::string source;  ///< The line's text, or else its function.
  bool is_code = false;
  const char* unit = unit::bytes;
  double value = 0;
  double standard_error = 0;
  int processes = 0;
  std::vector<std::pair<std::string, double>> parts;  ///< By label, largest first.
  double bytes_per_second = 0;                        ///< If it keeps growing.

  /// Its place, and its kind if that is not plain.
  std::string title() const;

  /// "± 7%", where it rests on samples: two standard errors.
  std::string margin() const;

  /// "copied by 2 forks", "libtorch_cpu.so 181 MiB", "still growing, 9 MiB/s".
  std::string remark() const;
};

ProfileLine line_of(const Profile& profile, const Profile::Row& row);

/// Largest first, and then those that grow but are not in the profile. `growing` may be null. With
/// a `device`, only that one's.
std::vector<ProfileLine> lines_of(const Profile& profile, const Profile* growing = nullptr,
                                  const std::string* device = nullptr);

/// The labels of a GPU's profile, by their bytes. That of no device comes last.
std::vector<std::string> devices_in(const Profile& profile);

/// Those of 1% or more and those that grow, up to `most`: lines of code first, and the rest last.
std::vector<ProfileLine> leading_lines(const std::vector<ProfileLine>& lines, std::size_t most);

/// For a flame graph: the names of a row's frames, outermost first, with its kind as a frame.
std::vector<std::string> path_of(const Profile& profile, const Profile::Row& row);

}  // namespace hiwater
