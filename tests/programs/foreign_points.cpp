// SPDX-License-Identifier: Apache-2.0
// A program with the progress points of other tools. Each step is 3 ms in one function and 1 ms in
// another, and has no Kokkos event.
#include <chrono>
#include <cstdio>
#include <string>

#include "quern/causal.h"

#if __has_include(<coz.h>)
#include <coz.h>
#endif

// See fake_rocprofsys.cpp.
extern "C" {
int rocprofsys_user_push_region(const char* name);
int rocprofsys_user_pop_region(const char* name);
int rocprofsys_user_progress(const char* name);
}

namespace {

[[gnu::always_inline]] inline void spin(int milliseconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
  while (std::chrono::steady_clock::now() < end) {
  }
}

[[gnu::noinline]] void serve() { spin(3); }
[[gnu::noinline]] void tidy() { spin(1); }

void step(const std::string& style) {
  if (style == "rocprofsys") {
    rocprofsys_user_push_region("request");
    serve();
    rocprofsys_user_pop_region("request");
    tidy();
    rocprofsys_user_progress("step");
  } else if (style == "causal") {
    CAUSAL_BEGIN("request")
    serve();
    CAUSAL_END("request")
    tidy();
    CAUSAL_PROGRESS_NAMED("step")
  }
#ifdef COZ_H
  if (style == "coz") {
    COZ_BEGIN("request");
    serve();
    COZ_END("request");
    tidy();
    COZ_PROGRESS_NAMED("step");
  }
#endif
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 99;
  for (int left = std::stoi(argv[2]); left > 0; --left) step(argv[1]);
  std::puts("done");
}
