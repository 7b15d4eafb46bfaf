// SPDX-License-Identifier: Apache-2.0
// A device's module whose correlation ids have all 64 bits, which CUPTI's do not. In a script,
// "fake ID" launches a kernel that has finished at once.
#include <string>
#include <vector>

#include "recorder/device/module.hpp"

namespace {

using namespace quern::recorder::device;

const Core* recorder = nullptr;

}  // namespace

extern "C" const char* quern_start_tracing(const Core& core, Module& module) {
  recorder = &core;
  module = {"wide",
            {},
            [](bool /*is_last*/) { return true; },
            [](std::uint32_t /*device*/) { return "GPU"; },
            [] {},
            [] {},
            [] { return quern::format::Ticks{0}; },
            [](std::uint32_t /*device*/) { return quern::format::DeviceLimits{}; },
            {}};
  return nullptr;
}

extern "C" void fake_step(const std::vector<std::string>& words) {
  Activity work{};
  work.kind = quern::format::Kind::device_kernel;
  work.name = "body";
  work.correlation = std::stoull(words.at(1));
  recorder->end_call(recorder->begin_call("launch", work.correlation));
  work.start = recorder->now();
  work.end = work.start + 1;
  recorder->deliver(&work, 1);
}
