// SPDX-License-Identifier: Apache-2.0
#include "analysis/timeline/overview.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analysis/stable_order.hpp"
#include "text/text.hpp"

namespace quern::analysis {
namespace {

constexpr std::size_t most_blocks = 120'000;
constexpr std::size_t most_processes = 64;
constexpr std::size_t most_tracks_of_a_process = 24;
constexpr std::size_t most_rows_of_a_track = 16;

// The critical path's subjects come before those of the activities.
constexpr std::uint32_t critical_host_subject = 0;
constexpr std::uint32_t critical_gpu_subject = 1;
constexpr std::uint32_t first_activity_subject = 2;

class OverviewSink : public TimelineSink {
 public:
  explicit OverviewSink(Overview& overview) : overview_(overview) {
    overview_.subjects = {{"on the critical path", "critical"},
                          {"its GPU on the critical path", "critical"}};
  }

  void add_process(const Process& /*process*/, const std::string& name) override {
    overview_.processes.push_back({name, {}});
  }

  void add_track(const Track& track) override {
    Place& place = places_.emplace_back();
    if (track.type == Track::Type::memory || track.type == Track::Type::counter) return;
    std::deque<Overview::Track>& tracks = overview_.processes.back().tracks;
    if (tracks.size() < most_tracks_of_a_process) {
      place.track = &tracks.emplace_back(Overview::Track{track.name, {}});
    } else {
      ++overview_.tracks_left_out;
    }
  }

  void add_activity(const Activity& activity) override {
    overview_.subjects.push_back({elided(activity.name, 120), activity.category});
  }

  void begin(const Slice& slice) override { ++places_[slice.track->number].depth; }

  void end(const Slice& slice) override {
    --places_[slice.track->number].depth;
    if (slice.activity->kind) ++overview_.calls;
    add_slice(slice);
  }

  // Allocations and messages would hide the calls that they are in.
  void instant(const Slice& slice) override {
    if (!slice.activity->kind || slice.activity->kind == Kind::mark) add_slice(slice);
  }

  void level(const Level& /*level*/) override {}

  /// To the latest process.
  void add_critical_path(std::vector<Waits::Leg> legs) {
    if (legs.empty()) return;
    std::sort(legs.begin(), legs.end(),
              [](const auto& a, const auto& b) { return a.from < b.from; });
    Overview::Row& row = overview_.processes.back()
                             .tracks.emplace_front(Overview::Track{"critical path", {{}}})
                             .rows.front();
    for (const Waits::Leg& leg : legs)
      add_call(row, leg.from, leg.until, leg.on_gpu ? critical_gpu_subject : critical_host_subject);
  }

 private:
  struct Place {
    Overview::Track* track = nullptr;
    std::size_t depth = 0;
  };

  void add_slice(const Slice& slice) {
    const auto [track, depth] = places_[slice.track->number];
    if (track == nullptr || depth >= most_rows_of_a_track) return;
    if (depth >= track->rows.size()) track->rows.resize(depth + 1);
    add_call(track->rows[depth], slice.begin, slice.end,
             first_activity_subject + slice.activity->number);
  }

  void add_call(Overview::Row& row, Nanoseconds begin, Nanoseconds end, std::uint32_t subject) {
    append(row, {begin, end, subject, 1, end - begin, end - begin});
    while (blocks_ > most_blocks) coarsen();
  }

  void append(Overview::Row& row, const Overview::Block& block) {
    if (row.empty() || block.end - row.back().begin >= overview_.resolution) {
      row.push_back(block);
      ++blocks_;
      return;
    }
    Overview::Block& last = row.back();
    if (block.longest > last.longest)
      std::tie(last.subject, last.longest) = std::pair(block.subject, block.longest);
    last.end = std::max(last.end, block.end);
    last.calls += block.calls;
    last.busy += block.busy;
  }

  void coarsen() {
    overview_.resolution = std::max(2 * overview_.resolution, Nanoseconds(100));
    blocks_ = 0;
    for (Overview::Group& process : overview_.processes) {
      for (Overview::Track& track : process.tracks) {
        for (Overview::Row& row : track.rows) {
          for (const Overview::Block& block : std::exchange(row, {})) append(row, block);
        }
      }
    }
  }

  Overview& overview_;
  std::vector<Place> places_;  ///< by track
  std::size_t blocks_ = 0;
};

}  // namespace

Overview overview_of(const model::Run& run, const Summary& whole,
                     const std::vector<Waits::Leg>& critical_path) {
  std::vector<std::vector<Waits::Leg>> legs(whole.processes.size());
  std::vector<Nanoseconds> critical_times(whole.processes.size());
  for (const Waits::Leg& leg : critical_path) {
    // A running job may have other processes by now.
    if (leg.process >= legs.size()) continue;
    legs[leg.process].push_back(leg);
    critical_times[leg.process] += leg.until - leg.from;
  }
  std::vector<std::size_t> chosen;
  for (std::size_t index = 0; index < whole.processes.size(); ++index) {
    if (whole.processes[index].traced && run.includes(whole.processes[index].rank.value_or(0)))
      chosen.push_back(index);
  }
  Overview overview;
  overview.processes_left_out = chosen.size() - std::min(chosen.size(), most_processes);
  sort_stably(chosen,
              [&](std::size_t a, std::size_t b) { return critical_times[a] > critical_times[b]; });
  chosen.resize(chosen.size() - overview.processes_left_out);
  std::sort(chosen.begin(), chosen.end());

  const Alignment alignment = align(run, whole);
  OverviewSink sink(overview);
  Timeline timeline(whole, alignment, *run.symbols, sink);
  for (const std::size_t index : chosen) {
    const model::Process process = run.read(whole.processes[index].file);
    if (!process.trace) continue;
    timeline.add(process, whole.processes[index], [](double /*fraction*/) {});
    sink.add_critical_path(std::move(legs[index]));
  }
  return overview;
}

}  // namespace quern::analysis
