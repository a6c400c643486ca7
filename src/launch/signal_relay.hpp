#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

namespace hiwater {

/// Decides which of hiwater's signals must be forwarded to the command. A signal to the whole
/// process group, such as Ctrl-C, has reached the command already. A signal does not say how it was
/// addressed, but the keeper is in that group too. So if the keeper got the same signal from the
/// same sender at about the same time, it went to the group.
class SignalRelay {
 public:
  struct Arrival {
    int signal = 0;
    pid_t sender = 0;
    double seconds = 0;
  };

  void reached_hiwater(const Arrival& arrival);
  void reached_keeper(const Arrival& arrival);

  /// Removes and returns the signals that only hiwater got.
  std::vector<int> take_due(double now);

  std::optional<double> next_due_seconds() const;

 private:
  std::vector<Arrival> at_hiwater_;
  std::vector<Arrival> at_keeper_;
};

}  // namespace hiwater
