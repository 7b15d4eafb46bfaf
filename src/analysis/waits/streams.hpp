// SPDX-License-Identifier: Apache-2.0
// Ties a process's GPU streams to its threads and to each other, for a replay.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/waits/replay.hpp"

namespace quern::analysis::waits {

class Streams {
 public:
  /// A thread in the driver.
  struct Call {
    Replay::Strand strand;
    Time begin;
    Time end;
    std::uint64_t correlation;
  };

  struct Work {
    std::pair<std::uint32_t, std::uint32_t> stream;  ///< after its device
    Time begin;
    Time end;
    std::uint64_t correlation;
    double saved_part;
  };

  explicit Streams(Replay& replay) : replay_(replay) {}

  void add_call(std::string_view function, const Call& call);
  void add_work(const Work& work) { works_.push_back(work); }
  void finish();

 private:
  struct Launch {
    Call call;
    bool is_copy;
  };

  [[nodiscard]] const Launch* launch_of(const Work& work) const;
  [[nodiscard]] Time usual_latency() const;
  [[nodiscard]] std::optional<std::size_t> last_to_end(Time after, Time by) const;
  void hold_slow_launches(const std::vector<Replay::Object>& ends);

  Replay& replay_;
  std::unordered_map<std::uint64_t, Launch> launches_;
  std::vector<Call> synchronisations_;
  std::vector<Work> works_;  ///< in the end, in the order of their ends
};

}  // namespace quern::analysis::waits
