// SPDX-License-Identifier: Apache-2.0
// Receives the calls of a program that links rocprofiler-systems' user library, or that of
// Omnitrace, its earlier name. The library passes them to whoever has filled in its table.
#include <array>
#include <cstddef>

#include "recorder/entry.hpp"
#include "recorder/regions.hpp"

namespace quern::recorder::causal {

using Named = int (*)(const char*);
using Annotated = int (*)(const char*, void*, std::size_t);

struct Callbacks {
  std::array<int (*)(), 4> switches;  ///< of tracing, on and off
  std::array<Named, 3> named;         ///< push, pop, progress
  std::array<Annotated, 3> annotated;
};

extern "C" {
[[gnu::weak, gnu::visibility("default")]] int rocprofsys_user_configure(int, Callbacks, Callbacks*);
[[gnu::weak, gnu::visibility("default")]] int omnitrace_user_configure(int, Callbacks, Callbacks*);
}

namespace {

// Its regions are also its pairs for latency.
int push(const char* name) {
  push_region(name);
  visit_point(format::PointKind::begin, name);
  return 0;
}

int pop(const char* name) {
  visit_point(format::PointKind::end, name);
  pop_region();
  return 0;
}

int progress(const char* name) {
  visit_point(format::PointKind::throughput, name);
  return 0;
}

template <Named Receive>
int without_annotations(const char* name, void* /*annotations*/, std::size_t /*count*/) {
  return Receive(name);
}

[[gnu::constructor]] void fill_in_table() {
  constexpr int merge = 0;
  const Callbacks own{
      {},
      {push, pop, progress},
      {without_annotations<push>, without_annotations<pop>, without_annotations<progress>}};
  for (auto* configure : {rocprofsys_user_configure, omnitrace_user_configure}) {
    Callbacks present{};
    if (configure != nullptr && configure(merge, {}, &present) == 0 && present.named[0] == nullptr)
      configure(merge, own, nullptr);
  }
}

}  // namespace
}  // namespace quern::recorder::causal
