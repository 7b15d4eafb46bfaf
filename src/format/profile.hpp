// SPDX-License-Identifier: Apache-2.0
// The layout of a profile, the file that one process writes: a header, then tagged blocks.
// docs/reference/run-format.md describes it. A field's new meaning needs a new format version.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "format/sketch.hpp"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "profiles are little-endian");

namespace quern::format {

inline constexpr std::array<char, 8> magic{'Q', 'U', 'E', 'R', 'N', 'P', 'R', 'F'};
inline constexpr std::uint32_t version = 1;

/// Blocks fill whole pairs of cache lines, which processors fetch together, so that threads do not
/// slow each other.
inline constexpr std::uint32_t block_alignment = 128;

/// The most that the size limit of a profile can be raised to.
inline constexpr std::size_t max_profile_bytes = std::size_t{1} << 30;

/// Longer labels are cut and counted.
inline constexpr std::size_t max_label_bytes = std::size_t{1} << 20;

/// A reading of the process's clock, or a difference of two. No reading is zero.
using Ticks = std::uint64_t;

/// The offset of a block of type `Block` in its file. Zero refers to nothing.
template <typename Block>
struct Ref {
  std::uint32_t offset;
  explicit constexpr operator bool() const { return offset != 0; }
};

enum class Tag : std::uint32_t {
  text = 1,
  metadata,
  node,
  sketch,
  counter,
  section,
  space,
  view,
  device,
  stream,
  device_work,
  trace,  ///< see trace.hpp
  chunk,
  peer,    ///< see mpi.hpp
  module,  ///< see samples.hpp
  stack_root,
  frames,
  counts,
  progress,  ///< see causal.hpp
  experiment,
  target_time,
  recurrence,
  launch,  ///< see samples.hpp
  extent,  ///< see observations.hpp
  observation,
  spot_counts,
  gpu_reading,  ///< see gpu_counters.hpp
};

struct BlockHeader {
  Tag tag;
  std::uint32_t bytes;  ///< of the whole block, padding included
};

/// `length` arbitrary bytes follow. Where a text has several fields, NUL separates them.
struct Text {
  static constexpr Tag tag = Tag::text;
  BlockHeader block;
  std::uint64_t length;
};

/// Laid out as a Text of two fields, key and value. The last value of a key holds.
struct Metadata {
  static constexpr Tag tag = Tag::metadata;
  BlockHeader block;
  std::uint64_t length;
};

/// The keys that quern itself declares; the others are Kokkos' and the program's.
namespace key {
inline constexpr const char* host = "quern.host";
inline constexpr const char* command = "quern.command";  ///< one field for each argument
inline constexpr const char* recorder_version = "quern.version";
inline constexpr const char* openmp_threads = "quern.openmp_threads";
inline constexpr const char* openmp_bound = "quern.openmp_bound";  ///< 0 or 1
inline constexpr const char* cpus = "quern.cpus";  ///< that its threads may use, as in "0..3,8..8"
inline constexpr const char* host_cpus = "quern.host_cpus";      ///< how many the host has
inline constexpr const char* cpu_wait_ms = "quern.cpu_wait_ms";  ///< of its first thread, for a CPU
inline constexpr const char* unoptimised = "quern.unoptimised";
inline constexpr const char* gpus = "quern.gpus";  ///< a field with the UUID of each that it sees
inline constexpr const char* displaced_tool = "quern.displaced_tool";
inline constexpr const char* device_tracer = "quern.device_tracer";
inline constexpr const char* traced_backend = "quern.traced_backend";    ///< Cuda if absent
inline constexpr const char* empty_kernel_ns = "quern.empty_kernel_ns";  ///< by the tracer's clock
inline constexpr const char* device_fallback = "quern.device_fallback";  ///< why there is no tracer
inline constexpr const char* job = "quern.job";  ///< the same in all its ranks
inline constexpr const char* ranks = "quern.ranks";
inline constexpr const char* task = "quern.task";  ///< its rank by its launcher's variables
inline constexpr const char* mpi_family = "quern.mpi";
inline constexpr const char* mpi_unseen = "quern.mpi_unseen";  ///< why calls pass the recorder by
inline constexpr const char* mpi_joined = "quern.mpi_joined";  ///< MPI ran before the recorder did
inline constexpr const char* silent_kokkos =
    "quern.silent_kokkos";  ///< it has one, which never began
inline constexpr const char* callbacks_taken = "quern.callbacks_taken";  ///< which, and until when
inline constexpr const char* fences_stopped = "quern.fences_stopped";    ///< after what limit, in s
inline constexpr const char* sample_hz = "quern.sample_hz";
inline constexpr const char* sampled_from_ms = "quern.sampled_from_ms";
inline constexpr const char* sample_fallback = "quern.sample_fallback";  ///< why the rate is lower
inline constexpr const char* counting = "quern.counting";
inline constexpr const char* no_hardware_counters = "quern.no_hardware_counters";  ///< and why
inline constexpr const char* no_software_counters = "quern.no_software_counters";
inline constexpr const char* explain = "quern.explain";
inline constexpr const char* no_gpu_counters = "quern.no_gpu_counters";  ///< and why
inline constexpr const char* causal = "quern.causal";
inline constexpr const char* kokkos_version = "Kokkos Version";
inline constexpr const char* default_device = "Default Device";
inline constexpr const char* bounds_check = "KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK";

/// In a snapshot of a process that has not exited, the path of the host copy. In that copy itself
/// it is empty, which says that nothing is missing.
inline constexpr const char* host_copy = "quern.host_copy";
}  // namespace key

enum class Kind : std::uint8_t {
  thread,  ///< the root of a tree, open while a thread owns the tree
  region,
  parallel_for,
  parallel_reduce,
  parallel_scan,
  fence,
  copy,     ///< label fields: source space, source, destination space, destination
  section,  ///< always a child of the root, since sections need not nest
  mark,
  allocation,  ///< label fields: space, View
  dual_view_sync,
  dual_view_modify,
  device_call,  ///< the host in a function of the device's driver
  // These four happen on a device, beside the host call that is their parent.
  device_kernel,  ///< label: its symbol
  device_copy,    ///< label: its direction
  device_fill,
  device_idle,  ///< the device had no work while the host was in the parent, and in no child of it
  mpi_call,
};

inline constexpr Kind last_kind = Kind::mpi_call;

constexpr std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 18> names{
      "thread",      "region",         "for",
      "reduce",      "scan",           "fence",
      "copy",        "section",        "mark",
      "allocation",  "dual-view-sync", "dual-view-modify",
      "device-call", "device-kernel",  "device-copy",
      "device-fill", "device-idle",    "mpi"};
  return names[static_cast<std::size_t>(kind)];
}

constexpr bool is_kernel(Kind kind) {
  return kind >= Kind::parallel_for && kind <= Kind::parallel_scan;
}

constexpr bool takes_no_time(Kind kind) {
  return kind >= Kind::mark && kind <= Kind::dual_view_modify;
}
constexpr bool is_on_device(Kind kind) {
  return kind >= Kind::device_kernel && kind <= Kind::device_idle;
}

namespace node_flag {
inline constexpr std::uint8_t folded = 1;       ///< stands for all labels that found no room
inline constexpr std::uint8_t fenced = 2;       ///< the recorder waited for the device
inline constexpr std::uint8_t main_thread = 4;  ///< the root of the process's first thread
inline constexpr std::uint8_t traced = 8;       ///< what it launches is timed on the device
}  // namespace node_flag

struct Sketch;

/// One call path of one thread. A parent always precedes its children in the file.
///
/// `calls` is written after the times, so a call that it counts is in all of them. A root counts
/// the threads that have owned its tree and ended.
struct Node {
  static constexpr Tag tag = Tag::node;
  BlockHeader block;
  Ref<Node> parent;
  Kind kind;
  std::uint8_t flags;
  std::uint16_t detail;  ///< kernels, fences: see device.hpp; else 1 for a DualView's device side
                         ///< or a copy to itself
  Ref<Text> label;
  Ref<Sketch> sketch;  ///< for the writer; a reader follows Sketch::node instead
  std::uint64_t calls;
  std::uint32_t hot_until;  ///< for the writer: the hot path serves until `calls` ends in this
  std::array<std::uint8_t, 3> unused;
  /// One more than the bucket of the latest call, which its sketch does not count yet; or zero.
  std::uint8_t latest_bucket;
  Ticks opened_at;  ///< zero unless a call is in progress
  Ticks closed_at;  ///< the end of the latest call
  Ticks total;
  Ticks min;
  Ticks max;
  Ticks first;
  std::uint64_t bytes;              ///< copied or allocated, over all calls
  std::array<char, 32> label_head;  ///< for the writer: the label's start, padded with zeros
};

/// The durations of a node's calls after the first; see sketch.hpp.
struct Sketch {
  static constexpr Tag tag = Tag::sketch;
  BlockHeader block;
  Ref<Node> node;
  std::uint16_t stride_log2;  ///< each sample was drawn from 2^stride_log2 consecutive calls
  std::uint16_t sample_count;
  std::array<std::uint32_t, bucket_count> buckets;      ///< calls, modulo 2^32
  std::array<PackedDuration, sample_capacity> samples;  ///< in the order of the calls
  // Earlier recorders leave these at zero.
  Ticks first_ended_at;
  Ticks second_ended_at;
  std::uint64_t has_several_launches;  ///< for the writer
};

/// The values that one thread gave to a counter.
struct UserCounter {
  static constexpr Tag tag = Tag::counter;
  BlockHeader block;
  Ref<Text> label;
  std::uint32_t unused;
  std::uint64_t count;
  Ticks last_at;
  double last;
  double min;
  double max;
  double sum;
};

/// A section that exists now. Its finished intervals are in nodes of Kind::section.
struct Section {
  static constexpr Tag tag = Tag::section;
  BlockHeader block;
  Ref<Text> label;
  std::uint32_t unused;
  Ticks started_at;  ///< zero unless it is running
};

inline constexpr std::size_t series_capacity = 128;

/// The memory of one Kokkos memory space.
struct Space {
  static constexpr Tag tag = Tag::space;
  BlockHeader block;
  Ref<Text> name;
  std::uint16_t period_log2;  ///< each entry of `series` covers 2^period_log2 ticks
  std::uint16_t series_count;
  std::uint64_t live_bytes;
  std::uint64_t peak_bytes;
  std::uint64_t peak_serial;  ///< how many times `peak_bytes` has risen
  Ticks peak_at;
  std::array<std::uint64_t, series_capacity> series;  ///< the most bytes alive in each period
};

/// The allocations that share a label and a space.
///
/// A new peak touches no View. If `peak_serial` is the space's, the View has changed since the
/// peak and `at_peak_bytes` is what it held then; otherwise it held `live_bytes`.
struct View {
  static constexpr Tag tag = Tag::view;
  BlockHeader block;
  Ref<Space> space;
  Ref<Text> label;  ///< nothing for the View that stands for all labels that found no room
  std::uint64_t allocations;
  std::uint64_t allocated_bytes;
  std::uint64_t live_allocations;
  std::uint64_t live_bytes;
  std::uint64_t at_peak_bytes;
  std::uint64_t peak_serial;
  // Earlier recorders leave these at zero.
  Ticks lived;  ///< summed over its freed allocations
  std::uint64_t most_live_bytes;
  std::uint64_t replaced_bytes;   ///< of an old copy that was alive at a peak beside its successor
  std::uint64_t replaced_serial;  ///< the `peak_serial` of that peak
};

/// What a device can hold and do. All is zero if it was not recorded.
struct DeviceLimits {
  std::uint32_t processors;
  std::uint32_t warp_threads;
  std::uint32_t threads;  ///< this and the next three are of one processor
  std::uint32_t blocks;
  std::uint32_t registers;
  std::uint32_t shared_bytes;
  std::uint32_t reserved_shared_bytes;  ///< for each block
  std::uint32_t l2_bytes;
  double memory_bytes_per_s;
  double double_flops_per_s;
  double float_flops_per_s;
};

/// One device, as one process used it.
struct Device {
  static constexpr Tag tag = Tag::device;
  BlockHeader block;
  Ref<Text> name;
  std::uint32_t number;
  Ticks busy;        ///< with any work
  Ticks overlapped;  ///< with several pieces of work at once
  DeviceLimits limits;
};

inline constexpr std::uint32_t other_streams = 0xFFFFFFFF;

struct Stream {
  static constexpr Tag tag = Tag::stream;
  BlockHeader block;
  Ref<Device> device;
  std::uint32_t id;  ///< or `other_streams`
  std::uint64_t launches;
  Ticks total;
  Ticks overlapped;  ///< beside other work
};

/// How a kernel was launched.
struct Shape {
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t registers;     ///< of each thread
  std::uint32_t shared_bytes;  ///< of each block
};

/// What a node of a device's kernel, copy or fill has besides its durations.
struct DeviceWork {
  static constexpr Tag tag = Tag::device_work;
  BlockHeader block;
  Ref<Node> node;
  std::uint32_t shapes_differ;
  Ticks charged;  ///< its time, with each moment divided among the work that shared it
  Ticks overlapped;
  Shape shape;  ///< of its longest launch
};

/// What the recorder counts instead of complaining.
enum class Anomaly : std::uint8_t {
  unbalanced_pop,
  unmatched_end,
  out_of_order_end,
  unmatched_free,
  reused_address,
  section_misuse,
  label_cut,
  label_folded,
  event_dropped,
  write_failed,
  counter_not_finite,
  sketch_missing,
  device_record_dropped,
  device_work_unfinished,
  thread_not_traced,
  mpi_unknown,
  sample_dropped,
  stack_cut,
  thread_not_sampled,
  sample_signal_taken,
  counters_closed,
  experiments_stopped,
};
inline constexpr std::size_t anomaly_capacity = 24;

struct AnomalyCount {
  std::uint64_t count;
  Ref<Text> subject;  ///< the label involved the first time, if any
  std::uint32_t unused;
};

enum class ClockSource : std::uint8_t { cycle_counter, monotonic };
enum class Storage : std::uint8_t { mapped, snapshot };

struct Header {
  std::array<char, 8> magic;
  std::uint32_t version;
  std::uint32_t header_bytes;
  std::uint64_t seal;        ///< checksum of the file from `used_bytes` on, or zero: see seal.hpp
  std::uint64_t used_bytes;  ///< blocks up to here are whole
  std::uint64_t ticks_per_second;
  Ticks started_at;
  std::int64_t started_unix_ns;       ///< the same moment by the calendar
  std::int64_t started_monotonic_ns;  ///< and by CLOCK_MONOTONIC
  Ticks initialised_at;               ///< by Kokkos; these three are zero until it happens
  Ticks finalised_at;
  Ticks exited_at;
  std::uint64_t peak_resident_bytes;  ///< zero until the process finalises or exits
  std::int32_t pid;
  std::int32_t forked_from;  ///< the pid of the recording parent, or zero
  std::int32_t rank;         ///< -1 outside a parallel job
  std::uint32_t execution;   ///< counted from 1
  ClockSource clock;
  Storage storage;
  std::uint16_t mpi_ranks;  ///< of its MPI job, up to 65,535; zero if it has joined none
  std::uint32_t job_tag;    ///< the same in the processes of one job; zero if no launcher named one
  std::uint64_t used_bytes_at_initialisation;
  std::array<AnomalyCount, anomaly_capacity> anomalies;
};

static_assert(sizeof(Header) == 512 && sizeof(Text) == 16 && sizeof(Node) == 128 &&
                  sizeof(Sketch) == 1064 && sizeof(UserCounter) == 64 && sizeof(Section) == 24 &&
                  sizeof(Space) == 1072 && sizeof(View) == 96 && sizeof(Device) == 88 &&
                  sizeof(Stream) == 40 && sizeof(DeviceWork) == 64,
              "stored runs depend on these layouts");

}  // namespace quern::format
