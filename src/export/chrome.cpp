// SPDX-License-Identifier: Apache-2.0
// Chrome's trace events, as JSON. Times are microseconds.
#include <utility>

#include "export/formats.hpp"
#include "export/output.hpp"

namespace quern::exports {
namespace {

using namespace analysis;

class ChromeWriter : public TimelineSink {
 public:
  explicit ChromeWriter(Output& output) : output_(output) {}

  // Real pids repeat across hosts, so processes and tracks are numbered afresh.
  void add_process(const Process& /*process*/, const std::string& name) override {
    pid_ = ++latest_id_;
    output_.print(R"({}{{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})",
                  pid_ == 1 ? "\n" : ",\n", pid_, json_string(name));
  }

  void add_track(const Track& track) override {
    const bool is_level = track.type == Track::Type::memory || track.type == Track::Type::counter;
    const std::string name = json_string(track.name);
    if (is_level) return tracks_.push_back(fmt::format(R"("pid":{},"name":{})", pid_, name));
    tracks_.push_back(
        fmt::format(R"("pid":{},"tid":{})", pid_, track.is_main_thread ? pid_ : ++latest_id_));
    output_.print(
        ",\n"
        R"({{"ph":"M","name":"thread_name",{},"args":{{"name":{}}}}})",
        tracks_.back(), name);
  }

  void add_activity(const Activity& activity) override {
    activities_.push_back(
        fmt::format(R"("name":{},"cat":"{}")", json_string(activity.name), activity.category));
  }

  void end(const Slice& slice) override {
    open_event('X', *slice.track, slice.begin);
    print_time("dur", slice.end - slice.begin);
    finish_event(slice);
    if (slice.flow != 0) add_flow(slice);
  }

  void instant(const Slice& slice) override {
    open_event('i', *slice.track, slice.begin);
    output_.write(R"(,"s":"t")");
    finish_event(slice);
    if (slice.flow != 0) add_flow(slice);
  }

  void level(const Level& level) override {
    open_event('C', level.track, level.at);
    output_.print(R"(,"args":{{"{}":{}}}}})",
                  level.track.type == Track::Type::memory ? "bytes" : "value", level.value);
  }

 private:
  void print_time(std::string_view key, Nanoseconds time) {
    output_.print(R"(,"{}":{}.{:03})", key, time.count() / 1000, time.count() % 1000);
  }

  void open_event(char phase, const Track& track, Nanoseconds at) {
    output_.print(
        ",\n"
        R"({{"ph":"{}",{})",
        phase, tracks_[track.number]);
    print_time("ts", at);
  }

  void finish_event(const Slice& slice) {
    std::string arguments;
    if (slice.bytes) arguments += fmt::format(R"(,"bytes":{})", *slice.bytes);
    if (slice.message != nullptr)
      arguments += fmt::format(R"(,"peer":{},"tag":{})", slice.message->peer, slice.message->tag);
    if (!slice.activity->work.empty())
      arguments += R"(,"work":)" + json_string(slice.activity->work);
    if (!cut_text(slice).empty()) arguments += R"(,"cut":)" + json_string(cut_text(slice));
    output_.print(",{}", activities_[slice.activity->number]);
    if (!arguments.empty())
      output_.print(R"(,"args":{{{}}})", std::string_view(arguments).substr(1));
    output_.write("}");
  }

  // A flow ends only once, so of a graph's work only the first piece has the arrow.
  void add_flow(const Slice& slice) {
    const bool is_work = slice.track->type == Track::Type::stream;
    if (is_work && std::exchange(latest_flow_, slice.flow) == slice.flow) return;
    open_event(is_work || slice.activity->category == "receive" ? 'f' : 's', *slice.track,
               slice.begin);
    output_.print(R"(,"name":"{0}","cat":"{0}","bp":"e","id":{1}}})",
                  slice.message != nullptr ? "message" : "launch", slice.flow);
  }

  Output& output_;
  std::uint32_t latest_id_ = 0;
  std::uint32_t pid_ = 0;
  std::vector<std::string> tracks_;  ///< by number, the members that name each
  std::vector<std::string> activities_;
  std::uint64_t latest_flow_ = 0;
};

}  // namespace

void write_chrome(const Job& job) {
  Output output(job.path);
  output.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
  ChromeWriter writer(output);
  play_timeline(job, writer);
  output.write("\n]}\n");
  output.close();
}

}  // namespace quern::exports
