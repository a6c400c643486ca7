#include "hiwater/bench.hpp"

int main(int argc, char** argv) { return hiwater::bench_main(argc, argv); }
