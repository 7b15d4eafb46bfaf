// SPDX-License-Identifier: Apache-2.0
// The host's GPUs. They are numbered as its driver numbers them, whichever of them HIP may see.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format/profile.hpp"
#include "recorder/hip/library.hpp"

namespace quern::recorder::hip {

struct Gpu {
  std::uint64_t agent = 0;
  std::string name;
  std::string id;  ///< the same in every process, and no other card's
  format::DeviceLimits limits{};
};

/// Throws std::runtime_error.
std::vector<Gpu> list_gpus(const Library& library);

/// Nothing for a processor.
std::optional<std::uint32_t> number_of(std::uint64_t agent, const std::vector<Gpu>& gpus);

}  // namespace quern::recorder::hip
