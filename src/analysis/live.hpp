// SPDX-License-Identifier: Apache-2.0
// A job as it runs: where its processes are now, and what they did since the last look.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "analysis/totals/subject.hpp"
#include "model/run.hpp"

namespace quern::analysis {

struct Live {
  enum class State : std::uint8_t {
    running,
    ended,
    lost,  ///< killed, stopped or out of reach: it neither noted its end nor shows signs of life
  };

  struct Call {
    Kind kind;
    std::string_view name;

    bool operator<(const Call& other) const {
      return std::tie(kind, name) < std::tie(other.kind, other.name);
    }
  };

  /// The processes that have a thread inside the same calls.
  struct Place {
    State state;
    std::vector<Call> inside;  ///< outermost first
    std::vector<std::int32_t> ranks;
    Seconds shortest;  ///< in the innermost call, or in none
    Seconds longest;
  };

  /// Summed over processes.
  struct Rate {
    double calls = 0;  ///< in a second, as are the bytes
    double bytes = 0;
    double busy = 0;  ///< the part of each second, on its device if that is traced

    void add(const Rate& other, double factor = 1);
  };

  struct Memory {
    std::uint64_t live_bytes = 0;  ///< this and the peak are summed over processes
    std::uint64_t peak_bytes = 0;
    std::uint64_t largest_bytes = 0;
    std::int32_t largest_rank = 0;
    double growth = 0;  ///< bytes in a second
  };

  std::vector<std::string_view> command;
  Seconds wall{};
  bool is_over = false;
  bool has_snapshots = false;
  std::size_t processes = 0;
  std::size_t running = 0;
  Seconds quiet{};            ///< since the last event of any running process
  std::vector<Place> places;  ///< the longest stay first
  /// Of kernels, copies, fences and MPI calls, the busiest first.
  std::vector<std::pair<Call, Rate>> rates;
  std::map<std::string_view, Memory> memory;  ///< by space
};

class Watcher {
 public:
  /// Only reads. The first look's rates are means since the start. Its texts last as long as this.
  Live look(const model::Run& run);

 private:
  /// What a process had done by some moment, and how fast it went up to then.
  struct Past {
    Seconds at{};
    std::map<Live::Call, Live::Rate> totals;
    std::map<Live::Call, Live::Rate> rates;
    std::map<std::string_view, std::pair<double, double>> bytes_and_growth;
  };

  std::map<Live::Call, Live::Rate> totals_of(const model::Process& process, Seconds lag);
  const Past& catch_up(const model::Process& process, Seconds now);
  std::vector<std::pair<std::vector<Live::Call>, Seconds>> places_of(const model::Process& process,
                                                                     Seconds now);

  Labels labels_;
  Subjects subjects_{labels_};
  std::map<std::filesystem::path, Past> pasts_;
};

}  // namespace quern::analysis
