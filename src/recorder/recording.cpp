// SPDX-License-Identifier: Apache-2.0
#include "recorder/recording.hpp"

#include <unistd.h>

#include <cerrno>
#include <utility>

#include "format/build.hpp"
#include "format/seal.hpp"
#include "host/host_copy.hpp"
#include "recorder/causal/scheduler.hpp"
#include "recorder/io.hpp"
#include "recorder/sampler/sampler.hpp"
#include "recorder/site/choice.hpp"
#include "recorder/site/folder.hpp"
#include "recorder/threads/census.hpp"
#include "recorder/threads/watch.hpp"
#include "recorder/warnings.hpp"

namespace quern::recorder {
namespace {

std::string command_line() {
  std::string arguments = read_small_file("/proc/self/cmdline");
  if (!arguments.empty() && arguments.back() == '\0') arguments.pop_back();
  return arguments;
}

// Not getrusage, whose figure includes whatever the process was before exec.
std::uint64_t peak_resident_bytes() {
  return 1024 * number_after(read_small_file("/proc/self/status"), "VmHWM:").value_or(0);
}

format::Header first_header(const Settings& settings, const Clock& clock, Moment origin) {
  format::Header header{};
  header.version = format::version;
  header.header_bytes = sizeof header;
  header.used_bytes = sizeof header;
  header.ticks_per_second = clock.measure_ticks_per_second();
  header.started_at = clock.origin();
  header.started_monotonic_ns = origin.monotonic_ns;
  header.started_unix_ns =
      read_nanoseconds(CLOCK_REALTIME) - (read_nanoseconds(CLOCK_MONOTONIC) - origin.monotonic_ns);
  header.pid = getpid();
  header.rank = settings.job ? static_cast<std::int32_t>(settings.job->rank) : -1;
  header.job_tag = settings.job ? host::tag_of_job(settings.job->key) : 0;
  header.execution = settings.execution.value_or(1);
  header.clock =
      clock.counts_cycles() ? format::ClockSource::cycle_counter : format::ClockSource::monotonic;
  return header;
}

}  // namespace

Recording* Recording::start(Moment origin, const Recording* parent) {
  Settings settings = parent != nullptr ? parent->settings_ : read_settings();
  // A forked child would add to its parent's run, beyond the room that was claimed.
  if (settings.is_for_site ||
      (parent == nullptr && site::is_in_charge() && !site::claim_run(settings)))
    return nullptr;
  std::optional<Destination> destination = open_destination(settings);
  if (!destination) return nullptr;
  settings.output = destination->directory;

  const Clock clock(origin, settings.prefer_cycle_counter);
  format::Header header = first_header(settings, clock, origin);
  header.storage = destination->storage;
  if (parent != nullptr) {
    header.forked_from = parent->pid_;
    header.rank = parent->rank_at_fork_;
    header.mpi_ranks = parent->mpi_ranks_at_fork_;
  }

  std::unique_ptr<Recording> recording(
      new Recording(std::move(settings), std::move(*destination), clock, header));
  recording->profile_.declare(format::key::host, host::host_name());
  recording->profile_.declare(format::key::command, command_line());
  recording->profile_.declare(format::key::recorder_version, QUERN_VERSION);
  if (recording->publisher_ && !recording->profile_.mapping().path().empty())
    recording->profile_.declare(format::key::host_copy, "");
  if (const auto& job = recording->settings_.job) {
    if (!job->key.empty())
      recording->profile_.declare(format::key::job, host::digest_of_job(job->key));
    recording->profile_.declare(format::key::task, std::to_string(job->rank));
    if (job->size) recording->profile_.declare(format::key::ranks, std::to_string(*job->size));
  }
  if (recording->settings_.reads_counters) recording->profile_.declare(format::key::counting, "1");
  if (recording->settings_.explains) recording->profile_.declare(format::key::explain, "1");
  if (recording->settings_.is_causal) recording->profile_.declare(format::key::causal, "1");
  recording->save();
  return recording.release();
}

Recording::Recording(Settings settings, Destination destination, Clock clock,
                     const format::Header& header)
    : settings_(std::move(settings)),
      path_(destination.path),
      pid_(header.pid),
      clock_(clock),
      profile_(std::move(destination.mapping), settings_.max_profile_bytes, header),
      memory_(profile_, clock_),
      sections_(profile_),
      points_(profile_),
      range_sink_(find_range_sink(settings_.forward_to)) {
  if (header.storage == format::Storage::snapshot)
    publisher_.emplace(profile_, destination, settings_);
  if (settings_.trace) trace_.emplace(*settings_.trace, profile_, destination, clock_);
  if (settings_.is_causal) scheduler_ = new causal::Scheduler(profile_, points_, settings_);
  if (settings_.samples) sampler_ = new sampler::Sampler(*this);
}

void Recording::attach_to_threads() {
  if (sampler_ != nullptr || trace_) threads::watch();
  if (sampler_ != nullptr) sampler_->start();
}

// The program keeps the addresses of its progress points.
void Recording::note_fork() {
  rank_at_fork_ = profile_.header().rank;
  mpi_ranks_at_fork_ = profile_.header().mpi_ranks;
  if (points_.is_any_lent) profile_.mapping().disown();
}

ThreadState* Recording::acquire_thread_state() {
  const std::lock_guard lock(states_mutex_);
  // The main thread's time counts from the start of the process, so it shares its tree with none.
  const bool is_main = threads::own_id() == pid_;
  if (is_main || idle_states_.empty()) {
    format::Node blank{};
    blank.kind = format::Kind::thread;
    blank.flags = is_main ? format::node_flag::main_thread : 0;
    format::Node* root = profile_.append(blank, Priority::essential);
    if (root == nullptr) return nullptr;
    ThreadState& added =
        *thread_states_.emplace_back(std::make_unique<ThreadState>(profile_, *root));
    if (trace_) added.tree.report_to(added.trace.emplace(*trace_, profile_, memory_, added.tree));
    if (range_sink_) added.forwarder.emplace(*range_sink_, profile_);
    idle_states_.push_back(&added);
  }
  ThreadState* thread = idle_states_.back();
  idle_states_.pop_back();
  thread->tree.adopt(is_main ? clock_.origin() : now());
  ++states_in_use_;
  if (settings_.reads_counters) {
    thread->meter.emplace(profile_, perf::Meter::Calls::all);
  } else if (settings_.explains && perf::has_hardware_counters()) {
    thread->meter.emplace(profile_, perf::Meter::Calls::few);
  }
  if (sampler_ != nullptr) sampler_->set_own_tree(&thread->tree);
  if (publisher_) publisher_->set_wanted(true);
  return thread;
}

void Recording::release_thread_state(ThreadState& thread) {
  const std::lock_guard lock(states_mutex_);
  --states_in_use_;
  thread.meter.reset();
  if (sampler_ != nullptr) sampler_->set_own_tree(nullptr);
  if (publisher_) publisher_->set_wanted(states_in_use_ > 0);
  if (thread.tree.release(now())) idle_states_.push_back(&thread);
}

bool Recording::is_any_thread_inside(bool (*is_wanted)(const format::Node&)) {
  const std::lock_guard lock(states_mutex_);
  for (const std::unique_ptr<ThreadState>& thread : thread_states_) {
    for (NodeRef ref = thread->tree.current_from_afar(); ref; ref = profile_.at(ref).parent) {
      if (is_wanted(profile_.at(ref))) return true;
    }
  }
  return false;
}

void Recording::unseal() {
  std::uint64_t& seal = profile_.header().seal;
  if (__atomic_load_n(&seal, __ATOMIC_RELAXED) != 0) store(seal, 0);
}

void Recording::note_initialised() {
  format::Header& header = profile_.header();
  if (header.initialised_at != 0) return;
  store(header.used_bytes_at_initialisation, __atomic_load_n(&header.used_bytes, __ATOMIC_RELAXED));
  store(header.initialised_at, now());
}

void Recording::note_finalised() {
  store(profile_.header().finalised_at, now());
  refresh_header();
  save();
}

void Recording::note_exit(std::size_t own_states) {
  if (sampler_ != nullptr) sampler_->stop();
  format::Header& header = profile_.header();
  {
    const std::lock_guard lock(states_mutex_);
    store(header.exited_at, now());
    refresh_header();
    // Another thread might write without noticing the seal, which would then cry damage.
    if (states_in_use_ == own_states && !points_.is_any_lent)
      store(header.seal, format::seal_of(&header, header.used_bytes));
  }
  publisher_ ? publisher_->publish_last() : save();
  if (settings_.is_for_site) site::note_size(settings_.output, header.used_bytes);
}

void Recording::refresh_clock_rate() {
  store(profile_.header().ticks_per_second, clock_.measure_ticks_per_second());
}

void Recording::refresh_header() {
  refresh_clock_rate();
  store(profile_.header().peak_resident_bytes, peak_resident_bytes());
}

void Recording::save(bool is_ending) {
  if (publisher_) return publisher_->publish(is_ending);
  if (access(path_.c_str(), F_OK) != 0)
    warn_cannot_write(path_, errno, "its profile is stale or lost");
}

}  // namespace quern::recorder
