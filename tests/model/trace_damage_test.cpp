// SPDX-License-Identifier: Apache-2.0
// Whatever a trace's bytes are, its timeline is well formed.
#include <gtest/gtest.h>

#include <random>

#include "analysis/summarise.hpp"
#include "analysis/timeline/timeline.hpp"

namespace quern::analysis {
namespace {

/// Checks what exporters rely on.
class StrictSink : public TimelineSink {
 public:
  void add_process(const Process& /*process*/, const std::string& /*name*/) override {}
  void add_track(const Track& track) override {
    is_sound = is_sound && track.number == tracks_.size();
    tracks_.emplace_back();
  }
  void begin(const Slice& slice) override {
    advance(*slice.track, slice.begin).open.push_back(slice.activity);
  }
  void end(const Slice& slice) override {
    std::vector<const Activity*>& open = advance(*slice.track, slice.end).open;
    is_sound =
        is_sound && !open.empty() && open.back() == slice.activity && slice.begin <= slice.end;
    if (!open.empty()) open.pop_back();
    ++slices;
  }
  void instant(const Slice& slice) override { advance(*slice.track, slice.begin); }
  void level(const Level& level) override { advance(level.thread, level.at); }

  [[nodiscard]] bool is_all_closed() const {
    return std::all_of(tracks_.begin(), tracks_.end(),
                       [](const State& track) { return track.open.empty(); });
  }

  bool is_sound = true;
  std::size_t slices = 0;

 private:
  struct State {
    Nanoseconds now{};
    std::vector<const Activity*> open;
  };

  State& advance(const Track& track, Nanoseconds at) {
    State& state = tracks_.at(track.number);
    is_sound = is_sound && at >= state.now;
    state.now = at;
    return state;
  }

  std::vector<State> tracks_;
};

TEST(DamagedTrace, RandomBytesInTheLiveChunksGiveAWellFormedTimeline) {
  const model::Run run = model::open_run(QUERN_FIXTURES "/format-1-traced");
  const Summary summary = summarise(run, {}, Detail::nodes);
  model::Process process = run.read(run.profiles.at(0).path);
  process.file = "without its file of chunks.qprof";
  const std::vector<model::Trace::Thread> threads = process.trace->threads;

  std::mt19937_64 random(3);
  std::size_t slices = 0;
  for (int round = 0; round < 400; ++round) {
    std::vector<std::string> chunks(threads.size());
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
      std::string& chunk = chunks[thread] = threads[thread].live_chunk;
      const std::size_t used = chunk.find(std::string(16, '\0'), sizeof(format::Chunk));
      for (int change = 0; change < 1 + round % 8; ++change)
        chunk[random() % std::min<std::size_t>(used, 600)] = static_cast<char>(random());
      process.trace->threads[thread].live_chunk = chunk;
    }
    process.trace->extent.until = round % 4 == 0 ? random() >> random() % 64 : format::never;
    process.trace->ticks_per_second = round % 5 == 0 ? 1 : 1'000'000'000;

    StrictSink sink;
    Timeline(summary, align(run, summary), *run.symbols, sink)
        .add(process, summary.processes.at(0), [](double) {});
    ASSERT_TRUE(sink.is_sound && sink.is_all_closed()) << round;
    slices += sink.slices;
  }
  EXPECT_GT(slices, 10'000U);
}

}  // namespace
}  // namespace quern::analysis
