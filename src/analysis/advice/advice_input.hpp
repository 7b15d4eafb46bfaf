// SPDX-License-Identifier: Apache-2.0
// A summary, indexed for the questions that several rules ask, and the words that they share.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.hpp"
#include "text/units.hpp"

namespace quern::analysis::advice {

using namespace std::chrono_literals;

/// A path and its children, or the paths that have no parent.
struct Scope {
  std::optional<PathIndex> path;
  std::vector<const Path*> children;
  std::uint64_t calls = 0;  ///< outside all paths, one for each process
  Seconds self{};           ///< outside all paths, only while Kokkos was initialised
  Seconds own_idle{};       ///< of GPUs, during `self`
  bool is_in_kernel = false;
};

/// A View's allocations at one path.
struct Allocation {
  const Path* path;
  const Space* space;
  const View* view;
};

/// Several things with one fault in one place. The costliest gives the advice its subject.
struct Suspects {
  void add(const Path& path, std::string_view label, Seconds its_cost);

  [[nodiscard]] std::string others() const;

  std::size_t count = 0;
  std::uint64_t calls = 0;
  Seconds cost{};
  const Path* worst = nullptr;
  std::string_view worst_label;
  Seconds worst_cost{};
};

class AdviceInput {
 public:
  explicit AdviceInput(const Summary& summary);

  [[nodiscard]] const Summary& summary() const { return summary_; }
  [[nodiscard]] const std::vector<Scope>& scopes() const { return scopes_; }
  [[nodiscard]] PathIndex index_of(const Path& path) const;
  [[nodiscard]] const Scope& scope_of(const Path& path) const;

  /// A count for one process, on average.
  [[nodiscard]] std::uint64_t each(std::uint64_t count) const;

  /// Those of the program's own Views.
  [[nodiscard]] std::vector<Allocation> allocations_in(const Scope& scope) const;

  /// Where most of a View's allocations are, and where most of a kernel's time is.
  [[nodiscard]] std::optional<PathIndex> path_of(const Space& space, const View& view) const;
  [[nodiscard]] std::optional<PathIndex> path_of(const Kernel& kernel) const;

  /// What a usual one of a View's allocations takes to initialise and destroy, on the host.
  [[nodiscard]] Seconds median_setup_of(const View& view) const;

  /// How long GPUs had no work while the host was at or below a path.
  [[nodiscard]] Seconds idle_in(const Path& path) const;

  /// What the run would be spared without a copy. The host's time on a traced GPU would overstate
  /// that, since it waits for earlier work too.
  [[nodiscard]] Seconds cost_of_copy(const Path& path) const;

  /// Each host's ranks of one execution of one job. A process outside any job is by itself.
  [[nodiscard]] std::vector<std::vector<const Process*>> neighbourhoods() const;

  /// "step/forces", or nothing outside all paths.
  [[nodiscard]] std::string place_of(std::optional<PathIndex> path) const;

  /// " in step/forces", or nothing.
  [[nodiscard]] std::string in(std::optional<PathIndex> path) const;

 private:
  const Summary& summary_;
  std::vector<Scope> scopes_;
  std::vector<Seconds> idle_;                                                       ///< by path
  std::map<std::string, std::pair<const Space*, const View*>, std::less<>> views_;  ///< by fields
  std::map<std::string_view, Seconds> median_setups_;  ///< by the View's label
};

/// "" or ", along with 3 others,".
std::string others_text(std::size_t count);

/// In quotes, and short enough for a sentence.
std::string named(std::string_view label);

/// Whether Kokkos gave a View, kernel or fence this label for its own ends.
bool is_kokkos_label(std::string_view label);

/// The time in kernels that ran on the host.
Seconds host_kernel_time(const Summary& summary);

/// How long the processes, or those of one rank, had to wait for a CPU. Any of their calls may hold
/// that time, and no change to the call would save it.
Seconds cpu_wait(const Summary& summary, std::optional<std::int32_t> rank = std::nullopt);

/// Waking a team of OpenMP threads is assumed to take up to this.
inline constexpr auto team_launch_time = 3000ns;

/// Up to this size, only a copy's fixed cost counts.
inline bool is_tiny_copy(const Path& copy) { return copy.bytes <= 4096 * copy.calls; }

/// What one thread takes to write memory whose pages it already has. The rate is assumed.
inline Seconds time_to_write(std::uint64_t bytes) {
  return Seconds(static_cast<double>(bytes) / 7e9);
}

template <typename Duration>
Seconds times(Duration time, std::uint64_t count) {
  return Seconds(time) * static_cast<double>(count);
}

}  // namespace quern::analysis::advice
