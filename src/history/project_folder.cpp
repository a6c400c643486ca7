#include "history/project_folder.hpp"

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {

std::string project_folder() {
  const std::optional<std::string> root = Repository().root();
  return root ? *root + "/.hiwater" : ".hiwater";
}

void make_project_folder() {
  const std::string folder = project_folder();
  if (path_exists(folder)) return;
  make_folder(folder);
  write_file(folder + "/.gitignore", "*\n");
}

}  // namespace hiwater
