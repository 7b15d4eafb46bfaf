// SPDX-License-Identifier: Apache-2.0
// Reads the processor's and the kernel's counters around one thread's kernels.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <unordered_map>
#include <vector>

#include "format/samples.hpp"
#include "recorder/path_index.hpp"
#include "recorder/perf/event.hpp"
#include "recorder/profile.hpp"

namespace quern::recorder::perf {

/// Whether the calling thread may read the processor's counters.
bool has_hardware_counters();

class Meter {
 public:
  /// With `few`, only the processor's counters are read, and for a thousandth of the time at most.
  enum class Calls : std::uint8_t { all, few };

  Meter(Profile& profile, Calls calls) : profile_(profile), calls_(calls) {}

  /// Just before the kernel's clock starts. A team's kernel is counted on all the process's
  /// threads. Kernels inside another are counted in that one.
  void begin(NodeRef kernel, bool is_of_team);

  /// After the end of any call.
  void end();

 private:
  /// The hardware's or the software's events of one thread. They are read together.
  class Group {
   public:
    Group(pid_t thread, bool is_hardware) : thread_(thread), is_hardware_(is_hardware) {}
    ~Group();
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;

    [[nodiscard]] pid_t thread() const { return thread_; }

    /// Adds what was counted since the last time to `counts`. If that is null, it only starts
    /// counting, and opens the events unless it has done so or been refused.
    void read(format::Counts* counts, Profile& profile);

   private:
    struct Reading {
      std::uint64_t count;
      std::uint64_t enabled_ns;
      std::uint64_t running_ns;
      std::array<std::uint64_t, format::countables.size()> values;
    };

    void open(Profile& profile);
    bool adopt_leader(int descriptor);
    [[nodiscard]] bool is_still_ours() const;

    pid_t thread_;
    bool is_hardware_;
    bool wants_opening_ = true;
    int leader_ = -1;
    std::uint64_t leader_id_ = 0;
    std::vector<HeldEvent> members_;
    std::vector<std::size_t> countables_;
    Reading last_{};
  };

  void add_groups(std::list<Group>& groups, pid_t thread) const;
  void find_team();

  Profile& profile_;
  Calls calls_;
  std::int64_t rests_until_ns_ = 0;
  std::list<Group> own_;
  std::list<Group> team_;
  std::size_t thread_count_ = 0;  ///< when the team was last found
  std::unordered_map<std::uint32_t, format::Counts*> counts_;
  NodeRef open_{};
  bool is_of_team_ = false;
};

}  // namespace quern::recorder::perf
