// SPDX-License-Identifier: Apache-2.0
#include <cstdio>
#include <quern/session.hpp>

#include "pause.hpp"

int main(int argc, char** argv) {
  const quern::Session session(argc, argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  for (int step = 0; step < 50; ++step) pause_in("step");
  for (int index = 1; index < argc; ++index) std::printf("<%s>", argv[index]);
  std::puts("");
  if (argc > 1 && std::string(argv[1]) == "exit") std::exit(0);
}
