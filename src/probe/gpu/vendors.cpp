#include "probe/gpu/vendors.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text/text.hpp"
#include "base/text/vocabulary.hpp"
#include "probe/gpu/visible_list.hpp"

namespace hiwater {
namespace {

struct Vendor {
  const char* name;
  Reading<VendorGpus> (*find)(const GpuPaths&);
};

constexpr std::array vendors{
    Vendor{"nvidia", find_nvidia_gpus},
    Vendor{"amd", find_amd_gpus},
    Vendor{"intel", find_intel_gpus},
};

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

Unavailable why_none(const GpuSurvey& survey) {
  if (!survey.all.empty()) {
    std::string why = "CUDA_VISIBLE_DEVICES or the like hides every GPU";
    if (vocabulary().all_gpus) why += fmt::format("; {} overrides it", vocabulary().all_gpus);
    return {Unavailable::Cause::not_measured, why};
  }
  // A driver that is installed but fails is worth reporting. An absent driver is not.
  for (const MissingVendor& missing : survey.missing) {
    if (missing.why.cause != Unavailable::Cause::no_driver) return missing.why;
  }
  return {Unavailable::Cause::no_driver, "no NVIDIA, AMD or Intel GPU was found"};
}

Error unknown_gpu(const GpuSurvey& survey, std::string_view entry) {
  std::vector<std::string> known;
  for (const auto& gpu : survey.all) {
    const DeviceIdentity& id = gpu->identity();
    known.push_back(fmt::format("{} ({}, {})", id.label(), id.name, id.uuid));
    for (const auto& slice : gpu->slices()) known.push_back(slice->identity().uuid);
  }
  return Error(fmt::format("{}: no single GPU is named '{}'", vocabulary().gpu, entry),
               known.empty() ? why_none(survey).detail : "choose among " + join(known, ", "));
}

Gpus gpus_named(const GpuSurvey& survey, std::string_view entry) {
  Gpus exact;
  std::vector<SelectableGpu> by_uuid;
  const std::string lower = lower_case(entry);
  for (const auto& gpu : survey.all) {
    const DeviceIdentity& id = gpu->identity();
    const bool at_address =
        !id.pci_address.empty() && lower.size() >= 7 && ("0000" + id.pci_address).ends_with(lower);
    if (lower == "all" || lower == id.vendor || lower == id.label() || at_address) {
      exact.push_back(gpu);
    }
    by_uuid.push_back({gpu, {id.uuid}});
    for (const auto& slice : gpu->slices())
      by_uuid.push_back({slice, {slice->identity().uuid}, false});
  }
  if (exact.empty()) exact = pick_visible(by_uuid, entry);
  if (exact.empty()) throw unknown_gpu(survey, entry);
  return exact;
}

}  // namespace

GpuSurvey survey_gpus(const GpuPaths& paths) {
  GpuSurvey survey;
  for (const Vendor& vendor : vendors) {
    if (const auto found = vendor.find(paths)) {
      append(survey.all, found->all);
      append(survey.visible, found->visible);
      append(survey.warnings, found->warnings);
    } else {
      survey.missing.push_back({vendor.name, found.why()});
    }
  }
  return survey;
}

Reading<Gpus> choose_gpus(const GpuSurvey& survey, std::string_view choice) {
  if (choice == "none")
    return Unavailable{Unavailable::Cause::not_measured,
                       fmt::format("{} was given", vocabulary().no_gpus)};
  if (choice.empty() || (choice == "all" && survey.all.empty())) {
    if (survey.visible.empty()) return why_none(survey);
    return survey.visible;
  }
  Gpus chosen;
  for (const std::string_view entry : split(choice, ',')) {
    append(chosen, gpus_named(survey, trim(entry)));
  }
  return expand_into_slices(chosen);
}

}  // namespace hiwater
