// SPDX-License-Identifier: Apache-2.0
// The functions of HIP that are timed. Each callback costs a little, so its many queries get none.
#pragma once

#include <vector>

#include "recorder/hip/library.hpp"

namespace quern::recorder::hip {

struct TimedCall {
  const char* name = nullptr;  ///< null if the function is not timed
  bool launches = false;
  bool launches_graph = false;
  bool has_bytes = false;  ///< see sdk::Call
  bool waits_for_device = false;
};

/// By the SDK's number of each function, which differs between releases. Throws std::runtime_error.
std::vector<TimedCall> list_calls(const Library& library);

}  // namespace quern::recorder::hip
