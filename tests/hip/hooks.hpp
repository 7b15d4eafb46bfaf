// SPDX-License-Identifier: Apache-2.0
// What the stand-in for HIP tells the stand-in for rocprofiler-sdk. In ROCm, the SDK learns the
// same by replacing entries in the tables that HIP and HSA register.
#pragma once

#include "recorder/hip/sdk.hpp"

namespace stand_in {

namespace sdk = quern::recorder::hip::sdk;

inline constexpr std::uint64_t host_agent = 0x5000;
inline constexpr int gpu_count = 2;
constexpr std::uint64_t agent_of(int gpu) { return 0x7000 + 16 * static_cast<std::uint64_t>(gpu); }

/// One call or one piece of work, from its beginning to its end.
struct Event {
  sdk::Domain domain;
  std::uint64_t correlation = 0;
  std::uint64_t word = 0;
  bool is_traced = false;  ///< decided as it begins
};

struct Hooks {
  void (*tell)(Event& event, sdk::Operation operation, sdk::Phase phase, const void* payload);
  sdk::Operation (*number_of)(const char* function);
  void (*shut_down)();
};

}  // namespace stand_in
