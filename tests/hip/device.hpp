// SPDX-License-Identifier: Apache-2.0
// The GPUs behind the stand-in for HIP. Work takes its time in a queue, and runs no code. Its
// record comes from another thread, a little after a wait for it may have returned.
//
// FAKE_HIP_RECORDS spoils the records: "withheld", "short", "long" or "shifted".
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hooks.hpp"

namespace stand_in {

using Nanoseconds = std::uint64_t;  ///< of CLOCK_BOOTTIME

Nanoseconds now();
void sleep_until(Nanoseconds moment);

/// Registers with rocprofiler-register, if the library was linked with it.
const Hooks& hooks();

inline thread_local int current_gpu = 0;

/// A call of one of HIP's functions, while it lives.
class Call {
 public:
  explicit Call(const char* function, std::uint64_t bytes = 0);
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

 private:
  Event event_{sdk::Domain::hip_calls};
  sdk::Operation operation_ = 0;
  sdk::Call details_;
};

struct Work {
  std::string kernel;  ///< empty for a copy by an engine
  Nanoseconds length = 0;
  std::uint64_t queue = 1;
  std::array<std::uint32_t, 3> threads{1, 1, 1};
  std::array<std::uint32_t, 3> block{1, 1, 1};
  std::uint32_t shared_bytes = 0;
  std::uint64_t bytes = 0;
  bool is_to_device = true;
  /// With this, the work takes no place in its queue, and its record waits for `release`.
  std::optional<Nanoseconds> start{};
};

void submit(const Work& work);
void wait_for_gpu();

/// Each is a whole call of that function. No memory changes.
void copy(const char* function, std::uint64_t bytes, bool is_to_device);
void fill(const char* function, std::uint64_t bytes);

/// By the order of the work that had a start of its own.
void release(std::size_t index);
void spoil_records(const std::string& how);
void delay_records(Nanoseconds delay);

}  // namespace stand_in
