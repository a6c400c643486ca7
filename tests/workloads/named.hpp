#pragma once

#include <cstddef>
#include <cstdlib>
#include <initializer_list>
#include <string_view>

constexpr std::size_t mib = 1U << 20U;

struct Workload {
  std::string_view name;
  void (*run)();
};

/// The `main` of a program that is run as `PROGRAM NAME`.
inline int run_named(int argc, char** argv, std::initializer_list<Workload> workloads) {
  for (const Workload& workload : workloads) {
    if (argc != 2 || workload.name != argv[1]) continue;
    workload.run();
    return 0;
  }
  return 2;
}

inline void require(bool condition) {
  if (!condition) std::abort();
}
