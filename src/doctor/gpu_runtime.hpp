// SPDX-License-Identifier: Apache-2.0
// The first GPU, through whichever vendor's library is installed. CUDA's driver and HIP take the
// same arguments in all that is used here, so only the names and the kernel's source differ.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "format/device.hpp"
#include "interop/words.hpp"

namespace quern::doctor {

/// Everything throws std::runtime_error. It lasts until the process ends.
class GpuRuntime {
 public:
  /// `libraries` are those of a program, and take the place of the system's.
  explicit GpuRuntime(const std::vector<std::string>& libraries);

  [[nodiscard]] format::Backend backend() const { return backend_; }
  /// The card, and the runtime with its version and its file.
  [[nodiscard]] std::string description() const;

  /// Launches one thread, which watches the device's own clock for that long.
  void spin(std::chrono::nanoseconds time) const;
  [[nodiscard]] interop::Word allocate(std::size_t bytes) const;
  void copy_to_device(interop::Word to, const std::vector<char>& from) const;
  void wait() const;

 private:
  template <typename... Arguments>
  void call(const char* cuda_name, const char* hip_name, Arguments... arguments) const;
  void start_cuda();
  void start_hip(const std::vector<std::string>& libraries);
  void load_kernel(const void* image);

  format::Backend backend_ = format::Backend::cuda;
  void* library_ = nullptr;
  interop::Word kernel_ = 0;
  double ticks_per_ns_ = 1;
};

}  // namespace quern::doctor
