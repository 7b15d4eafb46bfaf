// SPDX-License-Identifier: Apache-2.0
#include "doctor/gpu_probe.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <stdexcept>

#include "doctor/gpu_runtime.hpp"
#include "format/profile.hpp"

namespace quern::doctor::probe {
namespace {

using format::name_of;

template <typename... Arguments>
void send(const std::string& event, Arguments... arguments) {
  void* callback = dlsym(RTLD_DEFAULT, ("kokkosp_" + event).c_str());
  if (callback == nullptr) throw std::runtime_error("the recorder is not loaded");
  reinterpret_cast<void (*)(Arguments...)>(callback)(arguments...);
}

void declare(const char* key, std::string_view value) {
  send("declare_metadata", key, std::string(value).c_str());
}

// Kokkos passes these two by value.
struct Space {
  explicit Space(std::string_view text) { text.copy(name.data(), name.size() - 1); }
  std::array<char, 64> name{};
};
struct Actions {
  void (*fence)(std::uint32_t device);  // the recorder waits for a GPU by itself
  std::array<void*, 31> unused;
};

void run_kernel(const GpuRuntime& gpu, const char* label, std::chrono::nanoseconds length) {
  std::uint64_t id = 0;
  send("begin_parallel_for", label, static_cast<std::uint32_t>(gpu.backend()) << 24U, &id);
  gpu.spin(length);
  send("end_parallel_for", id);
}

std::chrono::duration<double> time_of_a_launch(const GpuRuntime& gpu) {
  constexpr int rounds = 5;
  constexpr int launches = 200;
  std::chrono::duration<double> least{limit_s};
  for (int round = 0; round < rounds; ++round) {
    gpu.wait();
    const auto began = std::chrono::steady_clock::now();
    for (int launch = 0; launch < launches; ++launch) run_kernel(gpu, "empty", {});
    gpu.wait();
    least =
        std::min<std::chrono::duration<double>>(least, std::chrono::steady_clock::now() - began);
  }
  return least / launches;
}

void exercise(const GpuRuntime& gpu) {
  declare(gpu_key, gpu.description());
  send("provide_tool_programming_interface", 1U, Actions{[](std::uint32_t /*device*/) {}, {}});
  declare(format::key::default_device, name_of(gpu.backend()));
  declare(launch_key, fmt::to_string(time_of_a_launch(gpu).count()));
  for (const Spin& spin : spins) {
    for (std::size_t call = 0; call < calls_of_a_spin; ++call)
      run_kernel(gpu, spin.label, spin.length);
  }
  const std::vector<char> source(copy_bytes, 1);
  const interop::Word target = gpu.allocate(copy_bytes);
  send("begin_deep_copy", Space(name_of(gpu.backend())), "target", target, Space("Host"), "source",
       source.data(), std::uint64_t{copy_bytes});
  gpu.copy_to_device(target, source);
  gpu.wait();
  send("end_deep_copy");
}

}  // namespace

int run(const std::vector<std::string>& libraries) {
  alarm(limit_s);
  send("init_library", 0, std::uint64_t{0}, 0U, static_cast<void*>(nullptr));
  try {
    exercise(GpuRuntime(libraries));
  } catch (const std::runtime_error& failure) {
    declare(failure_key, failure.what());
  }
  send("finalize_library");
  return 0;
}

}  // namespace quern::doctor::probe
