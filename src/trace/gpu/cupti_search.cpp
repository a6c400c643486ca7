#include "trace/gpu/cupti_search.hpp"

#include "base/files/read_file.hpp"
#include "base/system/environment.hpp"
#include "base/text/text.hpp"

namespace hiwater {
namespace {

std::vector<std::string> folders_in(const char* variable) {
  std::vector<std::string> folders;
  const std::string list = environment_variable(variable).value_or("");
  for (const std::string_view folder : split(list, ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

/// Where pip's NVIDIA packages keep their libraries, under one installation prefix.
void add_pip_folders(std::vector<std::string>& folders, const std::string& prefix) {
  for (const std::string& python : list_folder(prefix + "/lib")) {
    if (!python.starts_with("python")) continue;
    for (const char* packages : {"/site-packages/nvidia/", "/dist-packages/nvidia/"}) {
      const std::string nvidia = join({prefix, "/lib/", python, packages}, "");
      for (const std::string& package : list_folder(nvidia))
        folders.push_back(nvidia + package + "/lib");
    }
  }
}

}  // namespace

std::vector<std::string> find_cupti(const std::string& program) {
  if (auto chosen = folders_in("HIWATER_CUPTI"); !chosen.empty()) return chosen;

  std::vector<std::string> folders = folders_in("LD_LIBRARY_PATH");
  std::vector<std::string> bin_folders = folders_in("PATH");
  if (const std::size_t slash = program.rfind('/'); slash != std::string::npos) {
    bin_folders.insert(bin_folders.begin(), absolute_path(program.substr(0, slash)));
  }
  for (const std::string& home : folders_in("HOME")) bin_folders.push_back(home + "/.local/bin");
  for (const std::string& bin : bin_folders) {
    if (bin.ends_with("/bin") && bin != "/bin" && bin != "/usr/bin")
      add_pip_folders(folders, bin + "/..");
  }
  std::vector<std::string> toolkits{"/usr/local/cuda", "/opt/cuda"};
  for (const char* variable : {"CONDA_PREFIX", "CUDA_PATH", "CUDA_HOME"}) {
    for (const std::string& folder : folders_in(variable))
      toolkits.insert(toolkits.begin(), folder);
  }
  for (const std::string& toolkit : toolkits) {
    for (const char* part : {"/extras/CUPTI/lib64", "/lib64", "/lib"})
      folders.push_back(toolkit + part);
  }

  std::vector<std::string> found;
  for (const std::string& folder : folders) {
    for (const std::string& name : list_folder(folder)) {
      if (name.starts_with("libcupti.so") && found.size() < 16)
        found.push_back(join({folder, name}, "/"));
    }
  }
  found.insert(found.end(), {"libcupti.so", "libcupti.so.13", "libcupti.so.12"});
  return found;
}

}  // namespace hiwater
