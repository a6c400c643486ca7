#include "probe/gpu/drm_fdinfo.hpp"

#include <algorithm>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

/// Parses "123", "123 ns" or "123 KiB". A key's unit can change from one read to the next.
std::optional<double> amount_in(std::string_view value) {
  const auto parts = words(value);
  const auto number = parts.empty() ? std::nullopt : to_number<std::uint64_t>(parts[0]);
  if (!number) return std::nullopt;
  const std::string_view unit = parts.size() > 1 ? parts[1] : "";
  const Bytes factor = unit == "KiB" ? kib : unit == "MiB" ? mib : unit == "GiB" ? gib : 1;
  const double amount = static_cast<double>(*number) * static_cast<double>(factor);
  return factor > 1 || unit.empty() || unit == "ns" ? std::optional(amount) : std::nullopt;
}

/// Returns the counter's increase. A counter may dip for a while, so `now` is raised to the
/// previous maximum until the counter passes that maximum.
std::optional<double> counter_increase(std::optional<double>& now,
                                       const std::optional<double>& before) {
  if (!now || !before) return std::nullopt;
  now = std::max(*now, *before);
  return *now - *before;
}

}  // namespace

std::optional<DrmClient> parse_fdinfo(std::string_view text) {
  if (text.find("drm-driver:") == std::string_view::npos) return std::nullopt;
  DrmClient client;
  std::map<std::string, Bytes> fallback;
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    const std::string_view key = trim(line.substr(0, colon));
    const std::string_view value = trim(line.substr(colon + 1));
    if (key == "drm-pdev") client.pci_address = value;
    if (key == "drm-client-id") client.id = value;
    const auto amount = amount_in(value);
    if (!amount) continue;

    std::string name;
    const auto match_prefix = [&](std::string_view prefix) {
      return key.starts_with(prefix) && !(name = key.substr(prefix.size())).empty();
    };
    const bool is_plausible_size = *amount < 0x1p56;
    // Longer prefixes first: "drm-engine-" and "drm-total-" would match those keys too.
    if (match_prefix("drm-engine-capacity-")) {
      client.engines[name].capacity = std::max(*amount, 1.0);
    } else if (match_prefix("drm-total-cycles-")) {
      client.engines[name].total_cycles = amount;
    } else if (match_prefix("drm-cycles-")) {
      client.engines[name].busy_cycles = amount;
    } else if (match_prefix("drm-engine-")) {
      auto& busy = client.engines[name].busy_nanoseconds;
      busy = busy.value_or(0) + *amount;  // amdgpu prints two blocks under one name.
    } else if (is_plausible_size &&
               (match_prefix("drm-resident-") || match_prefix("drm-memory-"))) {
      client.resident[name] = static_cast<Bytes>(*amount);
    } else if (is_plausible_size && match_prefix("drm-total-")) {
      fallback[name] = static_cast<Bytes>(*amount);
    }
  }
  client.resident.merge(fallback);
  return client;
}

std::optional<double> EngineLoad::percent_since_last(double seconds,
                                                     const std::vector<DrmClient>& clients) {
  if (seconds_ == seconds) return percent_;
  std::map<std::string, double> shares;
  decltype(counters_) counters;
  for (const DrmClient& client : clients) {
    for (auto [name, engine] : client.engines) {
      if (const auto before = counters_.find({client.id, name}); before != counters_.end()) {
        const auto nanoseconds =
            counter_increase(engine.busy_nanoseconds, before->second.busy_nanoseconds);
        const auto cycles = counter_increase(engine.busy_cycles, before->second.busy_cycles);
        const auto total = counter_increase(engine.total_cycles, before->second.total_cycles);
        const double share = cycles && total > 0.0
                                 ? *cycles / *total
                                 : nanoseconds.value_or(0) / 1e9 / (seconds - *seconds_);
        shares[name] += share / engine.capacity;
      }
      counters[{client.id, name}] = engine;
    }
  }
  percent_ = seconds_ || clients.empty() ? std::optional(0.0) : std::nullopt;
  for (const auto& [name, share] : shares)
    percent_ = std::max(*percent_, std::min(100 * share, 100.0));
  seconds_ = seconds;
  counters_ = std::move(counters);
  return percent_;
}

}  // namespace hiwater
