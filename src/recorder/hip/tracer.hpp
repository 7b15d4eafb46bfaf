// SPDX-License-Identifier: Apache-2.0
// Turns the SDK's callbacks into calls and work for the core.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "recorder/device/module.hpp"
#include "recorder/hip/calls.hpp"
#include "recorder/hip/gpus.hpp"
#include "recorder/hip/library.hpp"
#include "recorder/hip/work_list.hpp"

namespace quern::recorder::hip {

/// Never destroyed: the runtime's threads may call while the process ends.
class Tracer {
 public:
  /// The SDK allows this only while it starts. This and `start` throw std::runtime_error.
  explicit Tracer(const Library& library);

  void start(const device::Core& core);
  bool flush(bool is_last);
  void stop();

  /// The SDK has shut down, and may not be called any more.
  void note_end_of_sdk();

  [[nodiscard]] const std::vector<Gpu>& gpus() const { return gpus_; }

 private:
  struct Kernel {
    format::Kind kind = format::Kind::device_kernel;
    const char* name = "";
    std::uint32_t registers = 0;
  };

  template <std::size_t major>
  static void on_event(sdk::Event<major> event, std::uint64_t* word, void* self);
  void subscribe(sdk::Context context, sdk::Domain domain,
                 const std::vector<sdk::Operation>& operations = {});

  void add_kernel(const sdk::Kernel& kernel);
  void begin_call(const TimedCall& call, const sdk::Call& details, device::Correlation correlation,
                  std::uint64_t& word);
  void end_call(const TimedCall& call, std::uint64_t word);
  void begin_dispatch(const sdk::Dispatch& dispatch);
  void begin_copy(const sdk::Copy& copy, sdk::Operation direction, std::uint64_t& word);

  const Library& library_;
  std::vector<Gpu> gpus_;
  std::vector<TimedCall> calls_;
  sdk::Context context_ = 0;
  const device::Core* core_ = nullptr;
  WorkList* work_ = nullptr;
  std::atomic<bool> is_running_{false};
  std::atomic<bool> has_sdk_ended_{false};
  std::atomic<std::uint64_t> copies_{0};

  std::mutex kernels_mutex_;
  std::unordered_map<std::uint64_t, Kernel> kernels_;
  std::unordered_set<std::string> names_;
};

}  // namespace quern::recorder::hip
