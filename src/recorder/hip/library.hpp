// SPDX-License-Identifier: Apache-2.0
// Finds the rocprofiler-sdk that belongs to the program's HIP.
#pragma once

#include <optional>
#include <string>

#include "recorder/hip/sdk.hpp"

namespace quern::recorder::hip {

struct Library : sdk::Functions {
  std::uint32_t major = 0;
  std::string description;

  /// Throws unless `status` is a success.
  void check(sdk::Status status, const char* doing) const;
};

/// The HIP runtime that the program has loaded.
struct Runtime {
  int release;
  std::string register_path;  ///< of rocprofiler-register; empty if HIP was built without it
};

/// Nothing unless it is HIP 6 or 7.
std::optional<Runtime> find_runtime();

/// Loads it for all to see, as rocprofiler-register would. Throws std::runtime_error.
Library load_library(const Runtime& runtime);

/// Empty for null.
std::string file_of(const void* symbol);

}  // namespace quern::recorder::hip
