// SPDX-License-Identifier: Apache-2.0
// Everything that one process records, from its first event to its exit. A Recording is never
// destroyed and its profile never unmapped, because threads may send events while the process ends.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "recorder/call_tree.hpp"
#include "recorder/clock.hpp"
#include "recorder/destination.hpp"
#include "recorder/device/host_log.hpp"
#include "recorder/forwarder.hpp"
#include "recorder/launch_sites.hpp"
#include "recorder/memory_tracker.hpp"
#include "recorder/mpi/requests.hpp"
#include "recorder/perf/meter.hpp"
#include "recorder/profile.hpp"
#include "recorder/progress.hpp"
#include "recorder/publisher.hpp"
#include "recorder/sections.hpp"
#include "recorder/settings.hpp"
#include "recorder/trace/trace.hpp"
#include "recorder/trace/writer.hpp"
#include "recorder/user_counters.hpp"

namespace quern::recorder {

namespace causal {
class Scheduler;
struct Ends;
}  // namespace causal
namespace sampler {
class Sampler;
}

/// What one thread at a time writes to without a lock.
struct alignas(128) ThreadState {
  ThreadState(Profile& profile, format::Node& root)
      : tree(profile, root), counters(profile), launch_sites(profile) {}

  CallTree tree;
  UserCounters counters;
  LaunchSites launch_sites;
  std::string scratch;  ///< for joining a label's fields
  mpi::Scratch mpi_scratch;
  std::unordered_map<std::uint32_t, causal::Ends*> end_counts;  ///< by node, for experiments

  // With any of these, the thread leaves the usual hot path, which knows nothing of them.
  std::optional<trace::Writer> trace;
  std::unique_ptr<device::HostLog> host_log;  ///< once it has called a traced device
  std::optional<Forwarder> forwarder;
  std::optional<perf::Meter> meter;
};

class Recording {
 public:
  /// Returns null, after a warning, if there is nowhere to write. `origin` is when the process
  /// began, as nearly as is known. `parent` is what it inherited through fork, if anything.
  static Recording* start(Moment origin, const Recording* parent);

  [[nodiscard]] Ticks now() const { return clock_.now(); }
  [[nodiscard]] const Clock& clock() const { return clock_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }
  Profile& profile() { return profile_; }
  MemoryTracker& memory() { return memory_; }
  Sections& sections() { return sections_; }
  ProgressPoints& points() { return points_; }

  /// Each is null unless the settings ask for it.
  sampler::Sampler* sampler() { return sampler_; }
  causal::Scheduler* scheduler() { return scheduler_; }

  /// Listens to a thread module and starts the sampler, as the settings ask. Both look for the
  /// process's running recording, so this must be it by now.
  void attach_to_threads();

  /// In the child, for what it has inherited.
  void note_fork();

  /// Returns null if there is no room for another.
  ThreadState* acquire_thread_state();
  void release_thread_state(ThreadState& thread);

  /// Whether any thread has such a call open.
  bool is_any_thread_inside(bool (*is_wanted)(const format::Node&));

  /// Precedes every write, since events may follow the exit that sealed the profile.
  void unseal();

  /// Publishes a snapshot, if that is how the profile is stored.
  void save(bool is_ending = false);

  /// The longer a process has run, the better its rate can be measured. A killed one keeps the
  /// last.
  void refresh_clock_rate();

  void note_initialised();
  void note_finalised();

  /// `own_states` is how many states the calling thread holds.
  void note_exit(std::size_t own_states);

 private:
  Recording(Settings settings, Destination destination, Clock clock, const format::Header& header);

  void refresh_header();

  Settings settings_;
  std::string path_;
  std::int32_t pid_;
  std::int32_t rank_at_fork_ = -1;  ///< these two are for the recording of a forked child
  std::uint16_t mpi_ranks_at_fork_ = 0;
  Clock clock_;
  Profile profile_;
  MemoryTracker memory_;
  Sections sections_;
  ProgressPoints points_;
  std::optional<Publisher> publisher_;
  std::optional<trace::Trace> trace_;
  std::optional<RangeSink> range_sink_;
  causal::Scheduler* scheduler_ = nullptr;
  sampler::Sampler* sampler_ = nullptr;

  std::mutex states_mutex_;
  std::vector<std::unique_ptr<ThreadState>> thread_states_;
  std::vector<ThreadState*> idle_states_;
  std::size_t states_in_use_ = 0;
};

}  // namespace quern::recorder
