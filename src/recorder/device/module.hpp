// SPDX-License-Identifier: Apache-2.0
// The seam between the recorder and a vendor's tracer, which lives in a library of its own.
//
// A module tells the core of each call into the driver, on the calling thread, and later hands over
// the work that those calls caused. The core does all the rest. Both sides come from one build, so
// this is no stable interface.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "format/gpu_counters.hpp"
#include "format/profile.hpp"

namespace quern::recorder::device {

/// Ties work on a device to the call that launched it. Zero is none.
using Correlation = std::uint64_t;

/// A kernel, copy or fill that ran on a device.
struct Activity {
  format::Kind kind;
  bool is_of_graph;  ///< so its call launched more than this
  Correlation correlation;
  std::uint32_t device;
  std::uint32_t stream;
  format::Ticks start;  ///< by Core::now; zero if the work never finished
  format::Ticks end;
  std::uint64_t bytes;
  const char* name;  ///< lives until the process exits
  format::Shape shape;
};

/// A call that gives a device work. Unless it launches one kernel, it is all zero.
struct Submission {
  void* context;
  Correlation correlation;
  const char* symbol;
  std::uint64_t blocks;
  std::uint64_t block_threads;
};

/// Each of these may block for as long as the device has work, and returns null or why it failed.
/// The core calls one at a time, each on a new thread, and nothing but `close` after a failure.
struct CounterAccess {
  const char* (*drain)(void* context);
  const char* (*open)(void* context, std::size_t& sets);  ///< of counters, each for one launch
  const char* (*begin)(void* context, std::size_t set);
  const char* (*end)(void* context, format::GpuCounts& counts);
  const char* (*close)(void* context);
};

/// What a module may call, from any thread.
struct Core {
  format::Ticks (*now)();
  std::uint64_t ticks_per_second;
  const char* tracer_path;  ///< as the user gave it, or empty

  /// Returns what to pass to `end_call`. A call that launches nothing has no correlation.
  std::uint64_t (*begin_call)(const char* function, Correlation correlation);
  void (*end_call)(std::uint64_t call);
  void (*deliver)(const Activity* activities, std::size_t count);
  void (*count_dropped)(std::uint64_t records);
  /// The module has stopped by itself, so later work is to be fenced.
  void (*give_up)(const char* reason);

  /// Null unless counters are wanted. They go around `begin_call` and `end_call`, and may wait. The
  /// second is called only if the first returned true.
  bool (*begin_submission)(const Submission& submission);
  void (*end_submission)();
};

/// What the core may call, from its own thread unless stated.
struct Module {
  const char* tracer;        ///< its name and version
  std::string_view devices;  ///< for format::key::gpus

  /// Delivers the work that has finished, without waiting, and returns whether that was all. The
  /// last flush delivers unfinished work too.
  bool (*flush)(bool is_last);
  const char* (*device_name)(std::uint32_t device);

  /// After the last flush, on any thread: leaves the vendor's tracer as if it had had no client.
  void (*detach)();

  /// Runs kernels that do nothing, on the program's thread, and tells the core nothing of them.
  /// This and the next are null if the module has no such kernel.
  void (*run_empty_kernels)();
  /// The least that one of those took, once a flush has found them, or zero.
  format::Ticks (*empty_kernel)();

  format::DeviceLimits (*limits_of)(std::uint32_t device);
  CounterAccess counters;  ///< all null if it reads none
};

/// A module exports this as `quern_start_tracing`. Returns null, or why it could not start.
using StartTracing = const char* (*)(const Core& core, Module& module);

/// If its tracer loads clients itself, it also exports this as `quern_offer_client`. It gets the
/// user's list of clients, and returns a list that has the module too, or null if that is not safe.
using OfferClient = const char* (*)(const char* users_list);

}  // namespace quern::recorder::device
