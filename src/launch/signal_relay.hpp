#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

namespace hiwater {

/// Decides which of the signals that hiwater gets must be passed on. One sent to the whole process
/// group, as Ctrl-C is, has reached the command already. Nothing in a signal says how it was
/// addressed, but the keeper is in that group too: what it also got from the same sender, at
/// about the same time, went to everyone.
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
