#include "inject/gpu/cupti_library.hpp"

#include <dlfcn.h>
#include <glob.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <string_view>

#include "inject/core/modules.hpp"

namespace hiwater::inject {
namespace {

using CuptiPath = std::array<char, PATH_MAX>;

/// Such as 12. INT_MAX if the driver does not say.
int driver_major_version() {
  const auto get_version = reinterpret_cast<int (*)(int*)>(any_definition("cuDriverGetVersion"));
  int version = 0;
  return get_version && get_version(&version) == 0 && version > 0 ? version / 1000 : INT_MAX;
}

/// NVIDIA's files are named as in "libcupti.so.13", or by year as in "libcupti.so.2025.3.0".
bool is_newer_than_driver(const char* path) {
  constexpr std::string_view prefix = "libcupti.so.";
  const char* name = std::strstr(path, prefix.data());
  const long major = name ? std::strtol(name + prefix.size(), nullptr, 10) : 0;
  return major < 2000 && major > driver_major_version();
}

const link_map* try_load(const char* path, int flags = 0) {
  void* library = ::dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE | flags);
  link_map* module = nullptr;
  const bool is_cupti = library && ::dlinfo(library, RTLD_DI_LINKMAP, &module) == 0 &&
                        find_symbol(*module, "cuptiSubscribe") &&
                        find_symbol(*module, "cuptiEnableCallback");
  return is_cupti ? module : nullptr;
}

/// `packages` is a site-packages folder, or a glob pattern for it, after the first `length` bytes
/// of `base`.
const link_map* try_pip_folder(const char* base, std::size_t length, const char* packages) {
  CuptiPath pattern;
  std::snprintf(pattern.data(), pattern.size(), "%.*s%s/nvidia/*/lib/libcupti.so.*", int(length),
                base, packages);
  glob_t found{};
  const link_map* module = nullptr;
  ::glob(pattern.data(), 0, nullptr, &found);
  for (std::size_t at = 0; at < found.gl_pathc && !module; ++at)
    module = is_newer_than_driver(found.gl_pathv[at]) ? nullptr : try_load(found.gl_pathv[at]);
  ::globfree(&found);
  return module;
}

/// hiwater cannot know the environment that a launcher such as `uv run` will choose. The process
/// can: by the interpreter's path, or by the extensions that it has loaded.
const link_map* try_own_environment() {
  const std::string_view program = program_invocation_name;
  if (const std::size_t bin = program.rfind("/bin/"); bin != std::string_view::npos) {
    if (const link_map* module = try_pip_folder(program.data(), bin, "/lib/python*/site-packages"))
      return module;
  }
  CuptiPath packages{};
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* folder) {
        constexpr std::string_view marker = "-packages/";
        const char* at = std::strstr(module->dlpi_name, marker.data());
        if (at) {
          std::snprintf(static_cast<char*>(folder), PATH_MAX, "%.*s",
                        int(at - module->dlpi_name + marker.size() - 1), module->dlpi_name);
        }
        return at ? 1 : 0;
      },
      packages.data());
  return packages[0] != '\0' ? try_pip_folder(packages.data(), packages.size(), "") : nullptr;
}

}  // namespace

const link_map* load_cupti(const trace::Header& header) {
  const link_map* module = try_load("libcupti.so.13", RTLD_NOLOAD);
  if (!module) module = try_load("libcupti.so.12", RTLD_NOLOAD);
  if (!module && !header.is_cupti_chosen) module = try_own_environment();
  for (const char* paths = header.cupti_paths.data(); *paths != '\0' && !module;) {
    const std::size_t length = std::strcspn(paths, "\n");
    CuptiPath path;
    std::snprintf(path.data(), path.size(), "%.*s", static_cast<int>(length), paths);
    if (header.is_cupti_chosen || !is_newer_than_driver(path.data()))
      module = try_load(path.data());
    paths += paths[length] == '\n' ? length + 1 : length;
  }
  return module;
}

const char* cupti_package_for_driver() {
  switch (driver_major_version()) {
    case 11: return "nvidia-cuda-cupti-cu11";
    case 12: return "nvidia-cuda-cupti-cu12";
    case 13: return "'nvidia-cuda-cupti<14'";
    default: return "nvidia-cuda-cupti";
  }
}

}  // namespace hiwater::inject
