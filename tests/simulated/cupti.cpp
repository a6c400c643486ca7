// libcupti.so.13, as far as its callback API. A subscriber hears only what it has enabled. It takes
// one subscriber, unless CUPTI_SIMULATION_VERSION is 130200 or more. Then it takes several, if all
// ask for that through cuptiSubscribe_v2, and refuses the unversioned activity calls meanwhile.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <list>
#include <set>

#include "cupti_hooks.hpp"

namespace {

struct Subscriber {
  CUpti_CallbackFunc function;
  void* data;
  bool allows_others;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> enabled;
};

auto& subscribers = *new std::list<Subscriber>;

void deliver(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* details) {
  for (const Subscriber& one : subscribers) {
    if (one.enabled.contains({domain, id})) one.function(one.data, domain, id, details);
  }
}

std::uint32_t simulated_version() {
  const char* given = std::getenv("CUPTI_SIMULATION_VERSION");
  return given ? std::uint32_t(std::strtol(given, nullptr, 10)) : CUPTI_API_VERSION;
}

CUptiResult subscribe(CUpti_SubscriberHandle* handle, const Subscriber& added) {
  const bool can_join =
      subscribers.empty() || (added.allows_others && subscribers.front().allows_others);
  if (!can_join || std::getenv("CUPTI_SIMULATION_TAKEN"))
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  *handle = reinterpret_cast<CUpti_SubscriberHandle>(&subscribers.emplace_back(added));
  simulated::callback_hook = deliver;
  return CUPTI_SUCCESS;
}

auto find_subscriber(CUpti_SubscriberHandle handle) {
  return std::ranges::find_if(
      subscribers, [&](Subscriber& one) { return &one == reinterpret_cast<Subscriber*>(handle); });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = simulated_version();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                           void* userdata) {
  return subscribe(subscriber, {callback, userdata, false});
}

/// In 13.2's header, allowMultipleSubscribers is the byte after the fields that 13.0's has.
CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                              void* userdata, CUpti_SubscriberParams* pParams) {
  constexpr std::size_t place = 32;
  const bool allows_others = simulated_version() >= 130200 && pParams &&
                             pParams->structSize > place &&
                             reinterpret_cast<const std::uint8_t*>(pParams)[place] == 1;
  return subscribe(subscriber, {callback, userdata, allows_others});
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
  const auto found = find_subscriber(subscriber);
  if (found == subscribers.end()) return CUPTI_ERROR_INVALID_PARAMETER;
  subscribers.erase(found);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind /*kind*/) {
  return std::ranges::any_of(subscribers, &Subscriber::allows_others)
             ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
             : CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t* deviceId) {
  *deviceId = uint32_t(reinterpret_cast<std::uintptr_t>(context) >> simulated::device_shift);
  return CUPTI_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
  const auto found = find_subscriber(subscriber);
  if (found == subscribers.end()) return CUPTI_ERROR_INVALID_PARAMETER;
  // It knows the calls of the headers that it was built with, and no later ones.
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && cbid >= CUPTI_DRIVER_TRACE_CBID_SIZE)
    return CUPTI_ERROR_INVALID_PARAMETER;
  if (enable != 0) found->enabled.emplace(domain, cbid);
  return CUPTI_SUCCESS;
}
