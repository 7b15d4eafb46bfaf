// SPDX-License-Identifier: Apache-2.0
// A run, added up over threads, processes and executions. Every view of a run is drawn from this.
// Text in it is as the program gave it: arbitrary bytes, which a view must make safe.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/code.hpp"
#include "analysis/job.hpp"
#include "format/affixes.hpp"
#include "model/process.hpp"

namespace quern::analysis {

using model::Backend;
using model::Kind;

/// Keeps each label once, however many paths have it.
class Labels {
 public:
  std::string_view keep(std::string_view text) {
    const auto known = texts_.find(text);
    return known != texts_.end() ? *known : *texts_.emplace(text).first;
  }

 private:
  std::set<std::string, std::less<>> texts_;
};

/// One execution's part of a figure.
struct Share {
  std::uint64_t calls = 0;
  Seconds total{};
  std::optional<Seconds> min{};  ///< this and the median are only of a Timing
  std::optional<Seconds> median{};
};

/// One figure over the ranks. Each rank's is summed over its threads and executions.
struct Spread {
  Seconds min{};
  Seconds mean{};
  Seconds max{};
  std::int32_t slowest_rank = 0;
  bool is_of_main_job = true;  ///< false if none of its ranks had a part in it

  /// What the job would gain if every rank took the mean, and had nothing else to wait for.
  [[nodiscard]] Seconds imbalance() const { return std::max(max - mean, Seconds{}); }
};

/// Calls by their duration, in bins whose ends are in a constant ratio.
struct Histogram {
  Seconds from{};
  Seconds to{};
  std::vector<std::uint64_t> calls;
};

/// Finished calls, nested time included, except where a field says otherwise.
struct Timing {
  std::uint64_t calls = 0;
  Seconds total{};
  Seconds first{};  ///< the longest of the processes' first calls
  Seconds min{};
  Seconds max{};
  Seconds median{};  ///< this and the percentiles leave first calls out, if there are others
  Seconds p90{};
  Seconds p99{};
  std::optional<double> drift;   ///< the median of the last quarter of calls over that of the first
  std::optional<Seconds> early;  ///< if each quarter was slower than the last: how calls began
  Histogram histogram;           ///< of the same calls as the median

  /// What counts towards this entry's share of the run. Each moment is charged to one entry only.
  /// The time of unfinished calls is charged too.
  Seconds charged{};
  std::uint64_t unfinished = 0;
  std::map<std::uint32_t, Share> by_execution;
  Spread ranks;  ///< of the time on a traced device, if there is one; with unfinished calls
};

/// What a traced device did for a kernel or a copy.
struct DeviceTime {
  Seconds total{};
  Seconds charged{};  ///< towards its share of the devices' wall time; each moment is charged once
  Seconds median{};   ///< of one call: the sum of its launches' medians
  std::map<std::uint32_t, Seconds> by_execution;
};

/// A value for each of `metrics()`, or no values at all.
using MetricValues = std::vector<std::optional<double>>;

/// Who named a kernel.
enum class Origin : std::uint8_t {
  user,
  unlabelled,  ///< Kokkos, after the functor's type
  kokkos,      ///< one of Kokkos' own
  folded,      ///< all the labels that found no room
  device,  ///< the device: Kokkos never announced it, as with a graph's node or a library's kernel
};

/// Where a kernel is launched. If launches with one label share a call path too, their figures are
/// estimates.
struct LaunchSite {
  Code code;
  double calls = 0;
  Seconds total{};
};

struct Explanation;

struct Kernel {
  std::string_view label;
  std::string_view name;  ///< for people
  Origin origin = Origin::user;
  std::optional<std::string_view> view;  ///< that it initialises or destroys
  Kind kind = Kind::parallel_for;
  Backend backend = Backend::serial;
  bool fenced = false;
  Timing timing;  ///< on the host: of the launch, if there is a `device`
  std::optional<DeviceTime> device;
  MetricValues metrics{};
  bool is_lambda = false;           ///< with no label
  std::vector<LaunchSite> sites{};  ///< the costliest first
  std::shared_ptr<const Explanation> explanation{};
};

/// A fence, a section, or a function of a device's driver.
struct Interval {
  std::string_view label;
  Timing timing;
};

enum class PathIndex : std::uint32_t {};

/// The part of a copy that one region saw.
struct Place {
  std::optional<PathIndex> region;
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;
  Seconds total{};
};

struct Copy {
  std::string_view from;
  std::string_view from_space;
  std::string_view to;
  std::string_view to_space;
  std::string_view name;
  bool to_itself = false;  ///< Kokkos reports its bytes, but moves none
  std::uint64_t bytes = 0;
  Timing timing;
  std::vector<Place> places;
  std::optional<DeviceTime> device;
};

struct DualView {
  std::string_view label;
  std::uint64_t syncs_to_device = 0;
  std::uint64_t syncs_to_host = 0;
  std::uint64_t modified_on_device = 0;
  std::uint64_t modified_on_host = 0;
};

struct Mark {
  std::string_view label;
  std::uint64_t calls = 0;
};

struct UserCounter {
  std::string_view label;
  std::uint64_t count = 0;
  double last = 0;
  double min = 0;
  double max = 0;
  double sum = 0;
};

/// A node of the call tree that all threads share. Its times include those of unfinished calls.
struct Path {
  std::optional<PathIndex> parent;
  std::optional<PathIndex> region;  ///< the nearest ancestor that is one
  Kind kind = Kind::region;
  std::string_view label;
  std::string_view name;
  std::string_view fields;  ///< of a copy or an allocation: see format::Kind
  std::uint64_t calls = 0;
  std::uint64_t device_fences = 0;  ///< the calls of a fence that were for a device
  std::uint64_t unfinished = 0;
  std::uint64_t bytes = 0;
  Seconds total{};
  Seconds self{};
  Seconds in_workers{};  ///< the part of `total` in threads that Split leaves out
  Seconds device{};      ///< of the work that was launched in it
  std::map<std::uint32_t, Share> by_execution;  ///< regions only
  Spread ranks;  ///< without the time in MPI calls inside it, where the others wait for the slowest
  MetricValues metrics;
  bool hidden = false;  ///< by a filter
};

/// One kernel, direction of copy, or fill on a device, for one thing that the host asked for.
struct DeviceWork {
  Kind kind = Kind::device_kernel;
  std::string_view symbol;  ///< or the direction
  std::string_view name;
  std::optional<Kind> owner_kind;  ///< nothing outside all regions, or if its launch was not seen
  std::string_view owner_label;
  std::string_view owner_name;
  std::uint64_t bytes = 0;
  Timing timing;
  Seconds overlapped{};
  format::Shape shape{};  ///< of its longest launch
  bool shapes_differ = false;
};

/// One device as one process used it.
struct Gpu {
  std::string_view host;
  std::int32_t pid = 0;
  std::optional<std::int32_t> rank;
  model::Device device;
  Seconds wall{};
  std::string_view uuid;  ///< of the card; empty if it was not recorded
  std::uint32_t execution = 0;
  Seconds started_unix{};
  std::size_t sharers = 1;  ///< the processes that took turns on the card, this one among them
};

/// Where the host was while a device had no work.
struct IdleCause {
  std::optional<PathIndex> path;
  std::string_view device_call;  ///< within that path, if any
  Seconds time{};
};

struct DeviceSummary {
  std::string_view tracer;
  Backend backend = Backend::cuda;
  Seconds empty_kernel{};  ///< taken off each kernel's time, but not off what it is charged
  std::vector<Gpu> gpus;
  std::size_t cards = 0;
  std::size_t most_sharers = 0;
  Seconds wall{};  ///< this and the next two are summed over the cards
  Seconds busy{};
  Seconds idle_unexplained{};  ///< before tracing began, or after it ended
  bool is_partly_fenced = false;
  std::vector<IdleCause> idle;
  std::vector<DeviceWork> work;
  std::vector<Interval> calls;

  [[nodiscard]] std::string_view runtime_name() const {
    return backend == Backend::hip ? "HIP" : "CUDA";
  }
};

/// MPI_Init or MPI_Init_thread.
inline bool is_mpi_init(std::string_view call) {
  return format::starts_with(call, format::mpi_call::init);
}

struct MpiCall {
  std::string_view label;
  std::uint64_t bytes = 0;
  Timing timing;

  [[nodiscard]] bool is_init_or_finalize() const {
    return is_mpi_init(label) || label == format::mpi_call::finalize;
  }
};

/// The main job, whose ranks every Spread compares. Only the MPI calls are those of all jobs.
struct JobSummary {
  std::uint32_t number = 0;  ///< zero in a run with no job, where every process counts as rank 0
  std::string_view mpi_family;
  std::vector<MpiCall> calls;
  std::vector<Rank> ranks;  ///< in order
  std::vector<Link> links;
  std::vector<std::int32_t> missing_ranks;
  std::optional<Efficiency> efficiency;  ///< if there are several ranks, and MPI calls were timed
  bool is_partly_profiled = false;       ///< the missing ranks had no launcher in this run
};

struct View {
  std::string_view label;
  std::uint64_t allocations = 0;
  std::uint64_t allocated_bytes = 0;
  std::uint64_t at_peak_bytes = 0;
  std::uint64_t at_largest_peak_bytes = 0;
  std::uint64_t most_live_bytes = 0;  ///< at its own peak; zero if that is not known
  std::uint64_t needless_bytes = 0;   ///< of `at_largest_peak_bytes`; see `is_mirror`
  bool is_mirror = false;  ///< of a View in the same space; otherwise those were of an old copy
  std::uint64_t live_bytes = 0;
  std::uint64_t never_freed_bytes = 0;  ///< alive when a process finalised
  std::uint64_t never_freed_allocations = 0;
  Seconds lived{};    ///< summed over its freed allocations; zero if that is not known
  Seconds setup{};    ///< in Kokkos' initialisation and destruction kernels
  Seconds written{};  ///< in copies and fills of which it was the destination
};

struct Space {
  std::string_view name;
  std::uint64_t processes = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t live_bytes = 0;
  std::uint64_t allocations = 0;
  std::vector<View> views;

  // Of the one process that had the largest peak.
  std::uint64_t largest_peak_bytes = 0;
  Seconds peak_at{};
  Seconds period{};
  std::vector<std::uint64_t> series_bytes;  ///< the most alive in each period
};

/// What a process had to run on, as far as it said.
struct Resources {
  std::uint32_t threads = 1;
  std::optional<bool> are_bound;  ///< nothing without OpenMP
  std::string_view cpus;          ///< see format::key::cpus
  std::uint32_t host_cpus = 0;
  Seconds cpu_wait{};  ///< for which its first thread was ready to run, and others had the CPU
  std::vector<std::string_view> gpus;  ///< the identity of each that it could see, by number
  std::map<std::uint32_t, Seconds> gpus_busy;  ///< those that it used
};

struct Process {
  std::filesystem::path file;
  std::string_view host;
  std::int32_t pid = 0;
  std::optional<std::int32_t> rank;
  std::optional<std::int32_t> forked_from;
  std::uint32_t execution = 1;
  std::string_view job;          ///< as its launcher named it
  std::uint32_t job_number = 0;  ///< zero if it is no rank
  bool uses_mpi = false;
  std::vector<std::string_view> command;
  model::Nanoseconds started_unix{};
  Seconds duration{};
  Seconds without_kokkos{};  ///< before it initialised Kokkos, and after it finalised
  Resources resources;
  bool complete = false;
  bool snapshot = false;
  bool counts_cycles = false;
  Seconds clock_step{};
  bool traced = false;
  std::optional<std::uint64_t> peak_resident_bytes;

  struct Open {
    std::string_view label;
    std::string_view name;
    Kind kind;
  };
  std::vector<Open> open;  ///< thread by thread, outermost first

  /// Only with Detail::nodes. For each node of its profile: its own path, or else its parent's.
  std::vector<std::optional<PathIndex>> paths;
};

struct Execution {
  std::uint32_t number = 1;
  Seconds wall{};
  std::optional<int> exit_status;
  std::optional<int> signal;

  [[nodiscard]] bool failed() const { return signal || exit_status.value_or(0) != 0; }
};

/// Where the threads' time went. The six parts add up to `whole`.
struct Split {
  Seconds whole{};
  Seconds kernels{};
  Seconds copies{};
  Seconds fences{};
  Seconds device_calls{};  ///< in a device's driver, other than for one of the above
  Seconds mpi{};
  Seconds outside{};
  Seconds outside_regions{};  ///< the part of `outside` that no region holds either
  std::uint64_t threads = 0;  ///< each main thread, and others that launched, copied or fenced
};

struct Warning {
  std::string code;
  std::uint64_t count = 0;
  std::string message;
  std::vector<std::string> details;  ///< a list that follows the message

  [[nodiscard]] std::string whole_message() const {
    std::string text = message;
    for (const std::string& detail : details) text.append("\n- ").append(detail);
    return text;
  }
};

/// What a change would gain is zero where the run cannot tell.
struct Advice {
  std::string_view subject;
  std::optional<PathIndex> path;
  std::string evidence;  ///< a sentence, without its full stop
  std::string change;
  Seconds saves{};  ///< summed over threads, processes and executions, as Split::whole is
  std::uint64_t saves_bytes = 0;  ///< in one process

  // Rules leave these to advise().
  std::string_view code{};
  std::string gain{};   ///< in words; may be empty
  std::string place{};  ///< the path in words; may be empty
  double weight = 0;    ///< that it is ranked by

  [[nodiscard]] std::string message() const {
    return evidence + (gain.empty() ? "" : ": " + gain + " to gain") + ". " + change;
  }
};

inline double share_of(Seconds part, Seconds whole) { return whole > Seconds{} ? part / whole : 0; }

struct Causal;
struct TimeSteps;
struct Samples;
struct Waits;
struct WhatIf;

struct Summary {
  std::shared_ptr<Labels> labels = std::make_shared<Labels>();  ///< owns every string_view here

  std::filesystem::path path;
  std::optional<std::string> only_region;  ///< if the times are only those inside one
  bool only_some_ranks = false;
  bool only_one_job = false;
  bool is_filtered = false;  ///< whether its lists may lack entries
  std::vector<std::string_view> command;
  bool complete = false;
  Seconds wall{};
  std::string_view kokkos_version;
  std::string_view default_backend;
  std::optional<std::uint32_t> openmp_threads;
  std::string_view processor;  ///< its model, if the launcher ran on a host of the job
  std::string_view commit;     ///< of the code under test, if the launcher knew it
  std::optional<std::int64_t> committed_unix_s;
  std::map<std::string_view, std::string_view> metadata;

  std::vector<Execution> executions;
  std::vector<Process> processes;
  Split split;
  std::vector<Path> tree;  ///< parents come before their children
  std::vector<Kernel> kernels;
  std::vector<Copy> copies;
  std::vector<Interval> fences;
  std::vector<Interval> sections;
  std::vector<DualView> dual_views;
  std::vector<Mark> marks;
  std::vector<model::ProgressPoint> progress;
  std::vector<UserCounter> counters;
  std::vector<Space> memory;
  DeviceSummary device;
  JobSummary job;
  std::vector<Job> jobs;
  bool is_unoptimised = false;
  bool has_counts = false;           ///< whether they were asked for
  bool is_explained = false;         ///< the same
  std::shared_ptr<TimeSteps> steps;  ///< if the kernels repeat
  std::shared_ptr<Samples> samples;  ///< if any process was sampled
  std::shared_ptr<Causal> causal;    ///< if the run is of `quern causal`
  std::shared_ptr<WhatIf> what_if;   ///< if it was asked for
  std::shared_ptr<Waits> waits;      ///< if they were asked for, and there is a trace
  std::vector<Advice> advice;
  std::vector<Warning> warnings;

  [[nodiscard]] bool has_trace() const {
    return std::any_of(processes.begin(), processes.end(),
                       [](const Process& process) { return process.traced; });
  }

  /// Of all the time that it accounts for, and of the wall time of all traced GPUs.
  [[nodiscard]] double share_of_run(Seconds time) const { return share_of(time, split.whole); }
  [[nodiscard]] double share_of_gpus(Seconds time) const { return share_of(time, device.wall); }

  [[nodiscard]] const Path& at(PathIndex index) const {
    return tree[static_cast<std::size_t>(index)];
  }
};

/// What stands for the labels that found no room in a profile.
inline constexpr std::string_view folded_label = "(other labels)";

}  // namespace quern::analysis
