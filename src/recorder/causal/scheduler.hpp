// SPDX-License-Identifier: Apache-2.0
// Follows the plan of `quern causal` in one process: begins and ends each experiment at its step,
// and writes down what it measured. thread_delays.hpp has what the threads do meanwhile.
#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "format/plan.hpp"
#include "recorder/causal/savings.hpp"
#include "recorder/progress.hpp"
#include "recorder/sampler/ring.hpp"
#include "recorder/settings.hpp"

namespace quern::recorder::causal {

/// A target, as this process knows it.
struct LocalTarget {
  format::TargetKind kind;
  format::Ref<format::Text> label;
  std::vector<std::pair<sampler::Site, sampler::Site>> code;  ///< in order

  [[nodiscard]] bool is_in(const sampler::Sample& sample) const;
  [[nodiscard]] bool is_at(const format::Node& node) const;
};

/// The first kernels and regions of a plan. Every experiment times them all.
struct TimedTargets {
  static constexpr std::size_t capacity = 32;
  using Set = std::bitset<capacity>;
  using Times = std::array<std::uint64_t, capacity>;

  std::vector<const LocalTarget*> targets;
  mutable std::array<std::atomic<std::uint64_t>, capacity> inside_ns{};
};

/// The finished calls of a region or a kernel.
struct Ends {
  format::PointKind kind{};
  format::Ref<format::Text> label{};
  std::uint64_t count = 0;  ///< changes atomically

  std::atomic<std::uint64_t> latest_step{0};
  const std::uint64_t* steps = nullptr;  ///< the count that `recurrence` goes by
  format::Recurrence* recurrence = nullptr;
};

enum class Trigger : std::uint8_t { event, sample };

class Scheduler {
 public:
  Scheduler(Profile& profile, ProgressPoints& points, const Settings& settings);

  /// For the sampler's thread. It takes up a new plan, and writes finished experiments.
  void tend(const sampler::Modules& modules);

  Ends& ends_of(format::PointKind kind, format::Ref<format::Text> label);

  /// Counts one more finished call, and notes its step.
  void count(Ends& ends);

  // The rest is safe in a signal handler.

  /// Ends the experiment and begins the next, if its steps are done. Returns whether it did.
  bool poll(Trigger trigger);

  /// Null for a control.
  [[nodiscard]] const LocalTarget* target_of(Savings::Epoch epoch) const { return targets_[epoch]; }

  /// Null before the first plan.
  [[nodiscard]] const TimedTargets* timed_targets() const;

  [[nodiscard]] const Profile& profile() const { return profile_; }

  Savings savings;
  std::atomic<std::uint64_t> paused_ns{0};
  std::atomic<std::uint64_t> in_target_ns{0};
  std::atomic<Nanoseconds> cores_busy_until{0};  ///< since a pause lost its core to another program

  std::atomic<std::uint32_t> open_team_kernels{0};
  std::atomic<std::uint64_t> last_pool_birth{0};  ///< threads up to it work for Kokkos::Threads
  std::atomic<bool> has_acting_workers{false};    ///< of OpenMP, outside kernels

 private:
  /// A plan with its names looked up. It is never freed, since a handler may be reading it.
  struct Schedule {
    format::Plan plan;
    format::Experiment blank{};
    const std::uint64_t* visits = nullptr;
    const std::uint64_t* arrivals = nullptr;
    const std::uint64_t* departures = nullptr;
    std::vector<LocalTarget> targets;
    TimedTargets timed;
    bool lacks_module = false;
  };

  struct Finished {
    format::Experiment experiment;
    const TimedTargets* timed;
    TimedTargets::Times inside_ns;
  };

  enum class Phase : std::uint8_t { idle, settling, measuring };

  void take_up(format::Plan plan, const sampler::Modules& modules);
  const std::uint64_t* visits_of(format::PointKind kind, const std::string& label);
  void update_readings(const Schedule& schedule, Trigger trigger);
  bool advance(const Schedule& schedule);
  void finish_experiment(const Schedule& schedule);
  bool write(const Finished& finished);
  void restart(const LocalTarget* local, std::uint32_t percent, bool is_endless);

  Profile& profile_;
  ProgressPoints& points_;
  std::uint32_t execution_;
  std::mutex ends_mutex_;
  std::map<std::pair<format::PointKind, std::uint32_t>, Ends> ends_;

  // The sampler's thread's.
  std::string plan_path_;
  Nanoseconds check_period_;
  Nanoseconds check_at_ = 0;
  std::int64_t plan_stamp_ = 0;
  std::size_t known_modules_ = 0;
  std::vector<std::unique_ptr<Schedule>> schedules_;
  bool is_full_ = false;

  std::atomic<const Schedule*> wanted_{nullptr};
  std::atomic<const Schedule*> running_{nullptr};
  std::atomic<const Schedule*> counting_{nullptr};  ///< the latest that had a progress point
  std::atomic<std::uint64_t> boundary_{0};          ///< the visit at which something is due
  std::array<std::atomic<const LocalTarget*>, 256> targets_{};

  // Of whoever has set `is_busy_`.
  std::atomic<bool> is_busy_{false};
  Phase phase_ = Phase::idle;
  Savings::Epoch epoch_ = 0;
  format::Readings readings_{};
  format::Experiment experiment_{};  ///< its readings are those of its start
  TimedTargets::Times inside_at_start_ns_{};

  std::array<Finished, 64> finished_{};
  std::atomic<std::uint64_t> finished_count_{0};
  std::atomic<std::uint64_t> written_count_{0};
};

}  // namespace quern::recorder::causal
