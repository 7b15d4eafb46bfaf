// SPDX-License-Identifier: Apache-2.0
// The part of rocprofiler-sdk's binary interface that the module uses. It is declared here, so one
// build serves ROCm 6.2 to 7 and needs none of them. sdk_layout.cpp holds it against AMD's headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace quern::recorder::hip::sdk {

using Status = int;  ///< zero is success
using Context = std::uint64_t;
using Operation = std::int32_t;

enum class Domain : std::uint32_t {  // NOLINT(performance-enum-size)
  hip_calls = 5,
  code_objects = 10,
  dispatches = 12,
  copies = 13,
};
enum class Phase : std::uint32_t { none, enter, exit };  // NOLINT(performance-enum-size)

inline constexpr Operation kernel_is_loaded = 2;
inline constexpr Operation dispatch_is_queued = 1;
inline constexpr Operation dispatch_has_ended = 2;
inline constexpr Operation copy_to_device = 2;
inline constexpr Operation copy_to_host = 3;

/// The SDK's major version is 0 in ROCm 6. Version 1, in ROCm 7, has a longer correlation.
template <std::size_t major>
struct Event {
  Context context;
  std::uint64_t thread;
  std::array<std::uint64_t, 2 + major> correlation;  ///< the first is the SDK's own number
  Domain domain;
  Operation operation;
  Phase phase;
  const void* payload;
};

// The payloads, and Agent, may go on beyond these fields.

struct Call {
  std::uint64_t size;
  std::array<std::uint64_t, 3> arguments;  ///< the last is the bytes of a plain copy or fill
};

struct Kernel {
  std::uint64_t size;
  std::uint64_t id;
  std::uint64_t code_object;
  const char* name;  ///< it ends in ".kd"
  std::array<std::uint32_t, 7> unused;
  std::uint32_t vector_registers;
  std::uint32_t accumulators;
};

/// Times are nanoseconds of CLOCK_BOOTTIME, and zero until the work has ended.
struct Dispatch {
  std::uint64_t size;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t size_of_the_rest;
  std::uint64_t agent;
  std::uint64_t queue;
  std::uint64_t kernel;
  std::uint64_t id;
  std::uint32_t private_bytes;
  std::uint32_t shared_bytes;
  std::array<std::uint32_t, 3> block;
  std::array<std::uint32_t, 3> threads;  ///< of the whole grid
};

struct Copy {
  std::uint64_t size;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t to_agent;
  std::uint64_t from_agent;
  std::uint64_t bytes;
};

inline constexpr int agent_version = 1;
inline constexpr std::uint32_t agent_is_gpu = 2;

struct Agent {
  std::uint64_t size;
  std::uint64_t id;
  std::uint32_t type;
  std::array<std::uint32_t, 8> unused_1;
  std::uint32_t shared_kib;
  std::array<std::uint32_t, 2> unused_2;
  std::uint32_t wave_threads;
  std::uint32_t unused_3;
  std::uint32_t compute_units;
  std::array<std::uint32_t, 6> unused_4;
  std::uint32_t architecture;  ///< 90010 for gfx90a
  std::array<std::uint32_t, 14> unused_5;
  std::uint32_t waves_in_a_unit;
  std::array<std::uint32_t, 3> unused_6;
  std::array<std::uint64_t, 2> unused_7;
  std::uint64_t number_in_driver;
  std::array<std::uint64_t, 6> unused_8;
  const char* architecture_name;
  const char* vendor_name;
  const char* product_name;
};

/// What a client's `rocprofiler_configure` returns.
struct Client {
  std::size_t size;
  int (*initialise)(void* finalise_early, void* data);
  void (*finalise)(void* data);
  void* data;
};

/// Each is named "rocprofiler_" and then as it is here.
struct Functions {
  Status (*get_version)(std::uint32_t* major, std::uint32_t* minor, std::uint32_t* patch);
  const char* (*get_status_string)(Status status);
  Status (*create_context)(Context* context);
  Status (*start_context)(Context context);
  Status (*stop_context)(Context context);
  /// `callback` takes an Event, a pointer to a word that lasts from enter to exit, and `data`.
  Status (*configure_callback_tracing_service)(Context context, Domain domain,
                                               const Operation* operations, std::size_t count,
                                               void* callback, void* data);
  Status (*iterate_callback_tracing_kind_operations)(Domain domain,
                                                     int (*visit)(Domain, Operation, void* data),
                                                     void* data);
  Status (*query_callback_tracing_kind_operation_name)(Domain domain, Operation operation,
                                                       const char** name, std::uint64_t* length);
  Status (*query_available_agents)(int version,
                                   Status (*take)(int version, const Agent** agents,
                                                  std::size_t count, void* data),
                                   std::size_t agent_bytes, void* data);
};

}  // namespace quern::recorder::hip::sdk
