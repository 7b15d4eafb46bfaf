// SPDX-License-Identifier: Apache-2.0
// MPI's events and communicators in OTF2. A rank there is a process's place in the run, which is
// its rank in the world if the run is one whole job.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "analysis/timeline/timeline.hpp"
#include "export/otf2_errors.hpp"

namespace quern::exports::otf2 {

class Messages {
 public:
  [[nodiscard]] bool empty() const { return members_.empty(); }

  void write(OTF2_EvtWriter* writer, const analysis::MpiStep& step, analysis::ProcessId process);

  /// `locations` has one for each process.
  void define(OTF2_GlobalDefWriter* definitions, const std::vector<std::uint64_t>& locations,
              const std::function<OTF2_StringRef(std::string_view)>& string) const;

 private:
  OTF2_CommRef communicator_of(const analysis::MpiStep& step, analysis::ProcessId process);

  std::map<std::pair<analysis::JobId, std::uint64_t>, OTF2_CommRef> refs_;
  std::vector<std::set<std::uint64_t>> members_;  ///< that were seen to use each
  std::vector<bool> are_worlds_;
  std::set<std::pair<analysis::ProcessId, std::uint64_t>> open_sends_;
};

}  // namespace quern::exports::otf2
