// A program that uses the C++ API as the docs of release 1.0 showed it. It must still compile, and
// exits with 9 if anything has changed its meaning.

#include <cstdio>
#include <cstdlib>
#include <hiwater/bench.hpp>
#include <hiwater/hiwater.hpp>
#include <vector>

namespace {

void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "no longer true: %s\n", what);
  std::exit(9);
}

void use_scopes() {
  const auto filled = hiwater::measure([] { return std::vector<char>(64 << 20, 1); });
  expect(filled.value.back() == 1 && filled.time > 0, "measure gives the value and the time");
  expect(filled.host_growth.value() >> 20 >= 60, "it sees 64 MiB");
  expect(filled.gpu_util || !filled.gpu_util.why().detail.empty(), "a gap has a reason");

  struct {
    hiwater::Measurement figures;
    long after = 42;
  } guarded;
  { const hiwater::Scope scope(guarded.figures, {0.01}); }
  expect(guarded.figures.host_peak && guarded.after == 42, "a scope fills in its own bytes alone");
}

void use_devices_and_leaks() {
  const hiwater::Inventory found = hiwater::devices();
  expect(found.devices.size() == 2 && found.devices[1].index == 1, "both devices are listed");

  std::int64_t live = 0;
  hiwater::LeakCheck first({0, 0, [&] { return live; }});
  hiwater::LeakCheck check = std::move(first);
  check.start();
  expect(check.check().passed(), "nothing has leaked yet");
  const hiwater::LeakReport report = check.repeat([&] { live += 100; });
  expect(report.verdict == hiwater::LeakReport::Verdict::leak, "a leak is found");
  expect(report.leaked_bytes.value() == 100 && report.devices.size() == 2, "with its size");
  try {
    check.repeat([] {}, 1);
    expect(false, "one call is refused");
  } catch (const hiwater::Error& error) {
    expect(error.remedy().empty(), "an Error is caught as one");
  }
}

void sum(hiwater::State& state) {
  if (state.param<std::string>("kind") == "none") state.skip("on purpose");
  const auto count = state.param<int>("n") + state.param<double>("half") + state.device();
  state.run([] { return std::rand(); });
  state.items(count);
  state.bytes(8);
  state.metric("count", count);
}
HIWATER_BENCH(sum)
    .axis("n", {3})
    .axis("half", {0.5})
    .axis("kind", {"some", "none"})
    .hot()
    .iterations(20)
    .warmup(1)
    .time_limit(1);

}  // namespace

int main(int argc, char** argv) try {
  use_scopes();
  use_devices_and_leaks();
  return hiwater::bench_main(argc, argv);
} catch (const std::exception& error) {
  expect(false, error.what());
}
