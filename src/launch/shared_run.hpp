// SPDX-License-Identifier: Apache-2.0
// The run of a job that started one launcher for each rank. They agree on it through the file
// system alone, and none waits for another without a bound.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "format/run.hpp"
#include "host/job.hpp"
#include "launch/run_directory.hpp"

namespace quern::launch {

class SharedRun : public RunKeeper {
 public:
  /// The first rank to get here makes the run as RunDirectory does, and the others join it.
  SharedRun(const host::JobPlace& place, const std::optional<std::filesystem::path>& path,
            bool replace, const std::vector<std::string>& command);

  [[nodiscard]] const std::filesystem::path& path() const override { return path_; }
  void save(const std::vector<Execution>& executions) const override;
  void abandon() const override;

  /// Usually that is the last rank to end, and nobody waits.
  [[nodiscard]] bool claim_summary(Fate fate) const override;

 private:
  bool try_to_lead(const std::optional<std::filesystem::path>& path, bool replace,
                   const std::vector<std::string>& command);
  [[nodiscard]] bool has_place_in(const std::filesystem::path& run) const;
  void remove_signpost() const;
  void write_slot(const format::RankSlot& slot) const;

  /// Whether any other rank is in this state.
  [[nodiscard]] bool any_is(format::RankState state) const;

  host::JobPlace place_;
  std::string job_;
  std::filesystem::path signpost_;  ///< a link that leads the job's ranks to its run
  std::filesystem::path path_;
};

}  // namespace quern::launch
