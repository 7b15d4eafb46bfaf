// SPDX-License-Identifier: Apache-2.0
// What one process recorded, in seconds and bytes. Moments are counted from the process's start.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/causal.hpp"
#include "format/device.hpp"
#include "format/gpu_counters.hpp"
#include "format/mpi.hpp"
#include "format/observations.hpp"
#include "format/profile.hpp"
#include "format/samples.hpp"
#include "format/trace.hpp"
#include "model/file.hpp"

namespace quern::model {

using Seconds = std::chrono::duration<double>;
using Nanoseconds = std::chrono::nanoseconds;
using format::Anomaly;
using format::Backend;
using format::is_kernel;
using format::Kind;

/// What is known of the durations of a node's calls after the first.
struct Sketch {
  struct Bucket {
    Seconds from;
    Seconds to;
    std::uint64_t calls;
  };
  std::vector<Bucket> histogram;  ///< ascending, without empty buckets; none if it overflowed
  std::vector<Seconds> samples;   ///< evenly spread over the calls, in their order
};

/// What a device's kernel, copy or fill has besides its durations.
struct DeviceWork {
  Seconds charged{};  ///< with each moment divided among the work that shared it
  Seconds overlapped{};
  format::Shape shape{};  ///< of its longest launch
  bool shapes_differ = false;
};

/// Some of a GPU's counters, from one launch. See format::GpuReading.
struct GpuReading {
  Seconds duration;
  Seconds usual;
  format::Shape shape;
  format::GpuCounts counts;
};

enum class NodeIndex : std::uint32_t {};

/// One call path of one thread. See format::Kind for the fields of some kinds' labels.
struct Node {
  std::optional<NodeIndex> parent;  ///< nothing for a thread
  Kind kind = Kind::thread;
  std::string_view label;
  Backend backend = Backend::serial;
  bool device_side = false;  ///< of a DualView
  bool to_itself = false;    ///< of a copy, which then moves nothing
  bool folded = false;       ///< stands for all the labels that found no room
  bool fenced = false;
  bool traced = false;  ///< what it launched is among its descendants
  bool main_thread = false;

  std::uint64_t calls = 0;  ///< finished ones, as are the times
  std::uint64_t bytes = 0;
  Seconds total{};
  Seconds first{};
  Seconds min{};
  Seconds max{};
  Seconds last_end{};  ///< a moment
  std::optional<std::pair<Seconds, Seconds>> first_two_ends;
  Sketch sketch;
  std::optional<DeviceWork> device_work;

  std::optional<Seconds> open_for;  ///< how long an unfinished call had lasted at the end
};

struct UserCounter {
  std::string_view label;
  std::uint64_t count;
  Seconds last_at;
  double last;
  double min;
  double max;
  double sum;
};

struct View {
  std::optional<std::string_view> label;  ///< nothing for the labels that found no room
  std::uint64_t allocations;
  std::uint64_t allocated_bytes;
  std::uint64_t live_allocations;
  std::uint64_t live_bytes;
  std::uint64_t at_peak_bytes;
  Seconds lived;                  ///< summed over its freed allocations; zero if that is not known
  std::uint64_t most_live_bytes;  ///< the same
  std::uint64_t replaced_bytes;   ///< of `at_peak_bytes`: an old copy beside its successor
};

struct Space {
  std::string_view name;
  std::uint64_t live_bytes;
  std::uint64_t peak_bytes;
  Seconds peak_at;
  Seconds period;
  /// The most alive in each period, up to the last change.
  std::vector<std::uint64_t> series_bytes;
  std::vector<View> views;
};

struct Stream {
  std::optional<std::uint32_t> id;  ///< nothing for all those past the limit
  std::uint64_t launches;
  Seconds total;
  Seconds overlapped;
};

struct Device {
  std::uint32_t number;
  std::string_view name;
  Seconds busy;
  Seconds overlapped;
  std::vector<Stream> streams;
  format::DeviceLimits limits{};
};

struct AnomalyCount {
  Anomaly anomaly;
  std::uint64_t count;
  std::optional<std::string_view> subject;
};

/// Call paths that saw Kokkos events outside Kokkos' lifetime.
struct Untimely {
  std::uint64_t paths = 0;
  std::optional<NodeIndex> example;
};

struct RunningSection {
  std::string_view label;
  Seconds since;
};

struct Module {
  std::string_view path;
  std::string_view build_id;
};

enum class FrameIndex : std::uint32_t {};

/// Sampled call stacks, as a tree. See format/samples.hpp.
struct Stacks {
  struct Root {
    std::optional<NodeIndex> node;
    std::optional<NodeIndex> beside;
    bool is_partial;
  };
  struct Frame {
    std::uint32_t offset;  ///< by which a trace names it
    std::optional<FrameIndex> caller;
    std::uint32_t depth;
    Root root;
    std::optional<Module> module;
    std::uint64_t address;
    std::uint64_t samples;
    Seconds cpu;
  };

  std::vector<Frame> frames;  ///< by offset; callers come first

  [[nodiscard]] const Frame& at(FrameIndex index) const {
    return frames[static_cast<std::size_t>(index)];
  }
  [[nodiscard]] std::optional<FrameIndex> find(std::uint64_t offset) const;
};

/// A call stack from which a kernel was launched. See format::Launch.
struct Launch {
  struct Caller {
    std::uint32_t module;  ///< among the process's
    std::uint32_t address;
  };

  NodeIndex node;
  std::uint64_t calls;  ///< these two only compare the launches of one node
  format::Ticks ticks;
  std::size_t depth;
  std::array<Caller, std::tuple_size_v<decltype(format::Launch::callers)>> callers;
};

/// See format/observations.hpp for these two.
struct ViewExtent {
  std::optional<std::string_view> label;  ///< as in View
  std::uint64_t address;
  std::uint64_t bytes;
};

struct Observation {
  NodeIndex kernel;
  FrameIndex frame;
  std::int32_t thread;
  Seconds cpu;
  Seconds since_launch;
  bool is_in_system;
  format::Registers registers;
  std::vector<std::uint32_t> extents;  ///< among the process's
};

/// For each of format::countables, its count if it was counted.
using EventCounts = std::array<std::optional<std::uint64_t>, format::countables.size()>;

struct ProgressPoint {
  format::PointKind kind;
  std::string_view label;
  std::uint64_t visits;
};

struct Experiment {
  struct TargetTime {
    format::TargetKind kind;
    std::string_view label;
    std::uint64_t in_target_ns;
  };

  format::Experiment block;  ///< its labels are the three below
  std::string_view point;
  std::optional<std::string_view> latency;
  std::string_view target;
  std::vector<TargetTime> target_times;
};

struct Recurrence {
  format::Recurrence block;  ///< its labels are the two below
  std::string_view label;
  std::string_view point;
};

/// What the profile holds of its process's trace. trace_reader.hpp turns it into events.
struct Trace {
  struct Thread {
    NodeIndex root;
    std::string_view live_chunk;
    Seconds end;  ///< of its unfinished calls
  };

  /// Where in the Process a block of the profile went.
  struct Block {
    format::Tag tag{};
    std::uint32_t index = 0;  ///< of the node, counter or space
    std::uint32_t view = 0;   ///< within that space
  };

  format::Trace extent{};
  format::Ticks process_started_at = 0;
  std::uint64_t ticks_per_second = 1;
  std::uint64_t calls_after_stop = 0;
  std::vector<Thread> threads;
  std::vector<Block> blocks;  ///< by number
};

struct Process {
  std::filesystem::path file;
  File source;                                  ///< by which to find the files beside it
  std::shared_ptr<const std::string> contents;  ///< what every string_view here points into

  std::string_view host;
  std::int32_t pid = 0;
  std::optional<std::int32_t> rank;
  std::uint32_t job = 0;  ///< see ListedProfile
  std::optional<std::int32_t> forked_from;
  std::uint32_t execution = 1;
  std::vector<std::string_view> command;
  std::map<std::string_view, std::string_view> metadata;
  Backend traced_backend = Backend::cuda;  ///< if it has devices
  bool counts_cycles = false;
  Seconds clock_step{};  ///< a counter may leap by many of its ticks at a time
  bool snapshot = false;
  Seconds written_ago{};     ///< of a snapshot, by its file's date
  Seconds snapshot_pause{};  ///< that its host takes after one of that size

  Nanoseconds started_unix{};
  Seconds duration{};  ///< to its end or to now, if `has_known_end`, else to its last event
  Seconds last_event{};
  Seconds initialised_at{};  ///< these two are zero until it happens
  Seconds finalised_at{};
  bool has_known_end = false;
  bool running = false;
  bool initialised = false;
  bool finalised = false;
  bool exited = false;
  std::optional<std::uint64_t> peak_resident_bytes;

  std::vector<Node> nodes;  ///< parents come before their children
  std::vector<RunningSection> running_sections;
  std::vector<UserCounter> counters;
  std::vector<Space> spaces;
  std::vector<Device> devices;
  std::multimap<NodeIndex, GpuReading> gpu_readings;
  std::vector<format::Peer> peers;
  Stacks stacks;
  std::vector<Module> modules;
  std::vector<Launch> launches;
  std::vector<ViewExtent> extents;
  std::vector<Observation> observations;
  std::vector<std::pair<NodeIndex, EventCounts>> event_counts;
  std::vector<std::pair<NodeIndex, EventCounts>> spot_counts;  ///< of only a few calls
  std::vector<ProgressPoint> progress;
  std::vector<Experiment> experiments;
  std::vector<Recurrence> recurrences;
  std::vector<AnomalyCount> anomalies;
  std::optional<Trace> trace;
  Untimely before_initialising;
  Untimely after_finalising;
  std::optional<std::string> damage;  ///< why the file may be partial or wrong

  [[nodiscard]] std::optional<std::string_view> value_of(std::string_view key) const {
    const auto found = metadata.find(key);
    return found != metadata.end() ? std::optional(found->second) : std::nullopt;
  }
  /// Nothing if it is missing, or is no number.
  [[nodiscard]] std::optional<std::uint32_t> number_of(std::string_view key) const;
  [[nodiscard]] const Node& at(NodeIndex index) const {
    return nodes[static_cast<std::size_t>(index)];
  }
};

/// The fields of a label that has several.
std::vector<std::string_view> split_fields(std::string_view label);

}  // namespace quern::model
