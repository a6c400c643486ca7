// `spin STEPS`: a command whose work is known.

#include <cstdlib>

#include "bodies.hpp"

int main(int argc, char** argv) {
  return argc == 2 && chain(1, std::strtoll(argv[1], nullptr, 10)) != 0 ? 0 : 1;
}
