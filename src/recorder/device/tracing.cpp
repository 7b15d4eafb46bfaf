// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/tracing.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string>

#include "recorder/device/collector.hpp"
#include "recorder/device/self_check.hpp"
#include "recorder/device/tracer_clients.hpp"
#include "recorder/entry.hpp"
#include "recorder/io.hpp"
#include "recorder/vendors.hpp"

namespace quern::recorder::device {
namespace {

// Kokkos allows one kind of GPU in a program, so one tracer is enough. A forked child inherits all
// this, but no use of the device: it tells by having another Recording.
struct Tracer {
  std::atomic<bool> tried{false};
  std::atomic<Recording*> owner{nullptr};
  std::atomic<bool> is_collecting{false};  ///< it may go on after the module has given up
  std::mutex starting_or_stopping;
  std::string_view name;
  pid_t pid = 0;
  Collector* collector = nullptr;
  CounterReader* counters = nullptr;
  SelfCheck* check = nullptr;
  Core core{};
  Module module{};
};
Tracer tracer;

std::string program_is_client() {
  return "the program uses " + std::string(tracer.name) + " itself, which serves only one";
}

bool is_tracing(const Recording& recording) {
  return traced_backend != no_backend && tracer.owner == &recording;
}

HostLog& host_log_of(ThreadState& thread) {
  if (!thread.host_log) {
    thread.host_log = std::make_unique<HostLog>();
    tracer.collector->watch(*thread.host_log);
  }
  return *thread.host_log;
}

std::uint64_t begin_call(const char* function, Correlation correlation) {
  if (tracer.check != nullptr && tracer.check->takes_call(correlation)) return 0;
  NodeRef call = try_open_watched({format::Kind::device_call}, function, correlation);
  if (call) return call.offset;
  record([&](Recording& recording, ThreadState& thread) {
    if (!is_tracing(recording)) return;
    call = thread.tree.child({format::Kind::device_call}, text_of(function));
    const Ticks now = recording.now();
    if (call) thread.tree.open(call, now, correlation);
    host_log_of(thread).note({now, thread.tree.current(), correlation});
  });
  return call.offset;
}

void end_call(std::uint64_t call) {
  if (call == 0 || try_close_watched(call, read_cycle_counter())) return;
  record([call](Recording& recording, ThreadState& thread) {
    thread.tree.close(call, recording.now());
  });
}

bool begin_submission(const Submission& submission) {
  if (traced_backend == no_backend) return false;
  bool has_begun = false;
  record([&](Recording& recording, ThreadState& thread) {
    if (!is_tracing(recording)) return;
    host_log_of(thread);
    has_begun = true;
    tracer.counters->begin_submission(submission, thread);
  });
  return has_begun;
}

void end_submission() {
  record([](Recording& /*recording*/, ThreadState& thread) {
    tracer.counters->end_submission(thread);
  });
}

void stop_reading_counters() {
  if (tracer.counters != nullptr) tracer.counters->stop();
}

void count_dropped(std::uint64_t records) {
  tracer.owner.load()->profile().count(format::Anomaly::device_record_dropped, {}, records);
}

void deliver(const Activity* activities, std::size_t count) try {
  if (tracer.check == nullptr || !tracer.check->takes_work(activities, count))
    tracer.collector->deliver(activities, count);
} catch (const std::bad_alloc&) {
  count_dropped(count);
}

void give_up(const char* reason) try {
  if (getpid() == tracer.pid && traced_backend.exchange(no_backend) != no_backend)
    tracer.owner.load()->profile().declare(format::key::device_fallback, reason);
} catch (const std::bad_alloc&) {
  // The kernels are still marked as fenced.
}

void stop_collecting() {
  if (!tracer.is_collecting.exchange(false)) return;
  stop_reading_counters();
  tracer.collector->stop();
}

// Registered after the device's runtime has started, so it runs before that shuts down.
void stop_at_exit() {
  if (getpid() != tracer.pid || !tracer.is_collecting) return;
  record([](Recording& /*recording*/, ThreadState& /*thread*/) { stop_collecting(); });
  traced_backend = no_backend;
}

// Returns why it could not.
std::string start(const Vendor& vendor, Recording& recording) {
  const Vendor::Tracer& wanted = vendor.tracer;
  tracer.name = wanted.name;
  if (program_uses_tracer()) return program_is_client();
  void* library = open_module(wanted.module_file);
  void* entry = library != nullptr ? dlsym(library, "quern_start_tracing") : nullptr;
  if (entry == nullptr)
    return std::string("this quern has no ")
        .append(wanted.module_file)
        .append("; build it where ")
        .append(wanted.name)
        .append(" is installed");

  tracer.owner = &recording;
  tracer.pid = getpid();
  const bool explains = recording.settings().explains;
  if (explains) tracer.counters = new CounterReader(recording, tracer.module);
  tracer.collector = new Collector(recording, tracer.module, tracer.counters);
  if (recording.settings().gpu == GpuTiming::trace)
    tracer.check = new SelfCheck(vendor, tracer.module, recording);
  tracer.core = {[] { return tracer.owner.load()->now(); },
                 recording.profile().ticks_per_second(),
                 recording.settings().tracer_path.c_str(),
                 begin_call,
                 end_call,
                 deliver,
                 count_dropped,
                 give_up,
                 explains ? begin_submission : nullptr,
                 end_submission};
  if (const char* failure = reinterpret_cast<StartTracing>(entry)(tracer.core, tracer.module))
    return failure;
  if (tracer.check != nullptr) {
    if (std::string failure = tracer.check->run(); !failure.empty()) return failure;
  }
  if (explains && tracer.module.counters.open == nullptr)
    recording.profile().declare(format::key::no_gpu_counters,
                                "quern reads none through " + std::string(wanted.name));
  if (tracer.collector->start() != 0)
    return "no thread could be started to collect the device's records";
  std::atexit(stop_at_exit);
  tracer.is_collecting = true;
  traced_backend = static_cast<int>(vendor.backend);
  return {};
}

}  // namespace

bool is_traced(format::Backend backend, Recording& recording, ThreadState& thread) {
  const Vendor* vendor = vendor_of(backend);
  const GpuTiming timing = recording.settings().gpu;
  if (vendor == nullptr) return false;
  const bool is_wanted =
      timing == GpuTiming::trace || (timing == GpuTiming::automatic && vendor->tracer.is_default);
  if (!is_wanted) return false;
  // Another thread's kernels are fenced until this one has the tracer running.
  if (!tracer.tried.load(std::memory_order_relaxed) && !tracer.tried.exchange(true)) {
    const std::lock_guard lock(tracer.starting_or_stopping);
    const std::string failure = start(*vendor, recording);
    recording.profile().declare(
        failure.empty() ? format::key::device_tracer : format::key::device_fallback,
        failure.empty() ? tracer.module.tracer : failure);
    if (failure.empty())
      recording.profile().declare(format::key::traced_backend, format::name_of(backend));
    if (!tracer.module.devices.empty())
      recording.profile().declare(format::key::gpus, tracer.module.devices);
  }
  if (!is_tracing(recording)) return false;
  host_log_of(thread);
  return true;
}

void give_way_to_program() {
  if (!tracer.tried || running_recording() == nullptr) return;
  record([](Recording& recording, ThreadState& /*thread*/) {
    const std::lock_guard lock(tracer.starting_or_stopping);
    if (!is_tracing(recording)) return;
    give_up(program_is_client().c_str());
    stop_collecting();
    tracer.module.detach();
  });
}

// The empty kernels come last, since on an H100 they slow all that runs after them by 0.4%.
void finish(Recording& recording) {
  if (!is_tracing(recording)) return;
  stop_reading_counters();
  if (!tracer.collector->catch_up() || tracer.module.run_empty_kernels == nullptr) return;
  tracer.module.run_empty_kernels();
  tracer.collector->catch_up();
  const Ticks empty_ns =
      tracer.module.empty_kernel() * 1'000'000'000 / tracer.core.ticks_per_second;
  if (empty_ns > 0)
    recording.profile().declare(format::key::empty_kernel_ns, std::to_string(empty_ns));
}

}  // namespace quern::recorder::device
