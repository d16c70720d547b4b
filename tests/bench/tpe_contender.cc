#include "tests/bench/tpe_contender.h"

#include "tests/bench/workloads.h"

int main(int argc, char** argv) { return tpe::bench::contender_main<tpe::bench::TpePool>(argc, argv); }
