// SPDX-License-Identifier: Apache-2.0
#include "analysis/timeline/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <utility>
#include <vector>

#include "analysis/names/kernel_names.hpp"
#include "analysis/totals/breakdown.hpp"
#include "analysis/totals/devices.hpp"
#include "analysis/totals/subject.hpp"

namespace quern::analysis {

using model::Cut;
using model::NodeIndex;

/// Names one process's events and gives them their tracks.
class Timeline::Translator : public model::TraceVisitor {
 public:
  Translator(Timeline& timeline, const model::Process& process, const Process& entry,
             const std::function<void(double)>& progress)
      : timeline_(timeline),
        sink_(timeline.sink_),
        process_(process),
        entry_(entry),
        progress_(progress),
        id_(static_cast<ProcessId>(&entry - timeline.summary_.processes.data())),
        part_(timeline.alignment_.parts[id_]),
        start_(start_after(timeline.origin_, entry)),
        empty_kernel_(empty_kernel_of(process)),
        thread_numbers_(thread_numbers(process)),
        subjects_(timeline.labels_),
        blanks_(process.nodes.size()) {}

  void thread(NodeIndex root) override {
    thread_number_ = thread_numbers_[static_cast<std::size_t>(root)];
    thread_ = nullptr;
  }

  void begin(const model::Call& call) override { sink_.begin(slice_of(call)); }

  void end(const model::Call& call) override {
    for (const model::MpiEvent& event : at_end_of_call_) send_mpi(event, call.end, true);
    at_end_of_call_.clear();
    sink_.end(slice_of(call));
  }

  void mpi(const model::MpiEvent& recorded, Nanoseconds at) override {
    using format::Record;
    model::MpiEvent event = recorded;
    const bool is_arrival = event.kind == Record::receive || event.kind == Record::probe;
    if (event.kind == Record::send && sends_ < part_.send_numbers.size())
      event.number = part_.send_numbers[sends_++];
    if (is_arrival && receives_ < part_.receive_numbers.size())
      event.number = part_.receive_numbers[receives_++];
    if (!is_arrival && event.kind != Record::complete) send_mpi(event, at, false);
    if (is_arrival || event.kind == Record::complete ||
        (event.kind == Record::collective && event.request == 0))
      at_end_of_call_.push_back(event);
  }

  void pick_up(Nanoseconds at) override {
    sink_.instant(on_thread(own_activity("(the trace picks up here)"), at, at));
  }

  void break_off(Cut cut, Nanoseconds at) override {
    if (thread_ == nullptr) return;
    const std::uint64_t lacking = process_.trace->calls_after_stop;
    std::string name = "(the trace stops here)";
    if (lacking > 0) name = fmt::format("(the trace stops here, {} calls before the end)", lacking);
    if (cut == Cut::process_ended) name = "(the recording ends here)";
    if (cut == Cut::trace_damaged) name = "(the trace is damaged here)";
    sink_.instant(on_thread(own_activity(name), at, at));
  }

  void instant(NodeIndex node, Nanoseconds at) override { sink_.instant(slice_of({node, at, at})); }

  void counter(const model::UserCounter& counter, Nanoseconds at, double value) override {
    const Track& thread = thread_track();
    sink_.level({level_track(Track::Type::counter, counter.label), thread, moment(at), value});
  }

  void memory(const model::MemoryChange& change) override {
    const Activity*& activity = memory_activities_[{&change.view, change.is_free}];
    if (activity == nullptr) {
      activity = &timeline_.activity(
          Kind::allocation, change.is_free ? "free" : "allocation",
          fmt::format("{} {} in {}", change.is_free ? "free" : "allocate",
                      change.view.label ? quote_view(*change.view.label) : folded_label,
                      change.space.name));
    }
    Slice slice = on_thread(*activity, change.at, change.at);
    slice.bytes = change.bytes;
    sink_.instant(slice);
  }

  void level(const model::Space& space, Nanoseconds at, std::uint64_t live_bytes) override {
    const Track& thread = thread_track();
    sink_.level({level_track(Track::Type::memory, space.name), thread, moment(at),
                 static_cast<double>(live_bytes)});
  }

  void pause(Nanoseconds begin, Nanoseconds end) override {
    send_whole(on_thread(own_activity("(quern writes the trace)"), begin, end));
  }

  void section(std::string_view label, const model::Call& call) override {
    Slice slice;
    slice.activity = &timeline_.activity(Kind::section, "section", or_unnamed(label));
    slice.begin = moment(call.begin);
    slice.end = moment(call.end);
    slice.began_earlier = call.began_earlier;
    slice.cut = call.cut;
    send_on_free_row(section_rows_, Track::Type::sections, slice, [] { return "sections"; });
  }

  void work(const model::Work& work) override {
    const auto start_up =
        std::chrono::round<Nanoseconds>(start_up_of(process_.at(work.node), empty_kernel_));
    Slice slice = blank_for(work.node);
    slice.begin = moment(std::min(work.begin + start_up, work.end));
    slice.end = moment(work.end);
    if (slice.activity->kind != Kind::device_kernel) slice.bytes = work.bytes;
    if (work.correlation != 0) slice.flow = flow_of_launch(work.correlation);
    send_on_free_row(stream_rows_[{work.device, work.stream}], Track::Type::stream, slice, [&] {
      return work.stream == format::other_streams
                 ? fmt::format("GPU {}, other streams", work.device)
                 : fmt::format("GPU {}, stream {}", work.device, work.stream);
    });
  }

  void sample(model::FrameIndex frame, std::uint64_t thread_id, Nanoseconds at) override {
    std::vector<Code>& frames = stacks_[frame];
    if (frames.empty()) {
      const FoldedStack folded = timeline_.folder_.fold(process_, frame);
      frames = folded.frames;
      const auto node = static_cast<std::size_t>(folded.node.value_or(NodeIndex{}));
      for (auto path = folded.node && node < entry_.paths.size() ? entry_.paths[node]
                                                                 : std::nullopt;
           path && frames.size() < 2 * format::deepest_stack;
           path = timeline_.summary_.at(*path).parent)
        frames.insert(frames.begin(), {or_unnamed(timeline_.summary_.at(*path).name), {}, 0, {}});
    }
    const bool is_main = thread_id == static_cast<std::uint64_t>(process_.pid);
    sink_.sample({is_main ? std::nullopt : std::optional(thread_id), moment(at),
                  static_cast<std::uint32_t>(frame), frames});
  }

  void progress(double fraction) override { progress_(fraction); }

 private:
  struct Row {
    const Track* track;
    Nanoseconds free_from;
  };

  [[nodiscard]] Nanoseconds moment(Nanoseconds own) const {
    return Nanoseconds(std::max<waits::Time>(part_.clock((start_ + own).count()), 0));
  }

  void send_mpi(const model::MpiEvent& event, Nanoseconds at, bool is_at_end) {
    const ProcessList& processes = timeline_.alignment_.processes;
    sink_.mpi({thread_track(), moment(at), event, is_at_end, processes.job_of(id_),
               processes.peer_of(id_, event.peer)});
    const bool is_send = event.kind == format::Record::send;
    if (!is_send && event.kind != format::Record::receive) return;

    const Activity*& activity = is_send ? send_ : receive_;
    const std::string_view name = is_send ? "send" : "receive";
    if (activity == nullptr) activity = &timeline_.activity(Kind::mpi_call, name, name);
    Slice slice = on_thread(*activity, at, at);
    slice.bytes = event.bytes;
    slice.message = &event;
    const auto own = static_cast<std::uint64_t>(entry_.rank.value_or(0));
    const auto peer = static_cast<std::uint64_t>(event.peer);
    const std::array<std::uint64_t, 6> identity{processes.job_of(id_),
                                                event.communicator,
                                                is_send ? own : peer,
                                                is_send ? peer : own,
                                                static_cast<std::uint64_t>(event.tag),
                                                event.number};
    // Above those of launches, and still exact as a double.
    slice.flow =
        format::checksum_of(reinterpret_cast<const char*>(identity.data()), sizeof identity) >>
            12U |
        std::uint64_t{1} << 52U;
    sink_.instant(slice);
  }

  // Flows of launches stay below 2^52, where those of messages begin. A wide id has no room for the
  // process beside it, so each block of 2^32 such ids starts at a place that a hash chooses.
  [[nodiscard]] std::uint64_t flow_of_launch(std::uint64_t correlation) const {
    const std::array<std::uint64_t, 2> block{std::uint64_t{id_} + 1, correlation >> 32U};
    if (block[1] == 0) return block[0] << 32U | correlation;
    const std::uint64_t start =
        format::checksum_of(reinterpret_cast<const char*>(block.data()), sizeof block);
    return (start + (correlation & UINT32_MAX)) % ((std::uint64_t{1} << 52U) - 1) + 1;
  }

  const Track& add_track(Track::Type type, std::string name) {
    const bool is_main = type == Track::Type::thread && thread_number_ == 0;
    tracks_.push_back({timeline_.track_count_++, type, std::move(name), is_main});
    sink_.add_track(tracks_.back());
    return tracks_.back();
  }

  // Made late, because the thread that collects a device's work has no events of its own.
  const Track& thread_track() {
    if (thread_ == nullptr) thread_ = &add_track(Track::Type::thread, thread_name(thread_number_));
    return *thread_;
  }

  const Track& level_track(Track::Type type, std::string_view label) {
    const Track*& track = level_tracks_[{type, label}];
    if (track == nullptr) {
      track = &add_track(type, fmt::format("{}{}", or_unnamed(label),
                                           type == Track::Type::memory ? " memory" : ""));
    }
    return *track;
  }

  // What may overlap goes on the first row that is free, so that each row is in order.
  template <typename Name>
  void send_on_free_row(std::vector<Row>& rows, Track::Type type, Slice slice, Name name) {
    auto row = std::find_if(rows.begin(), rows.end(),
                            [&](const Row& each) { return each.free_from <= slice.begin; });
    if (row == rows.end()) {
      const std::string suffix = rows.empty() ? "" : fmt::format(" ({})", rows.size() + 1);
      row = rows.insert(row, {&add_track(type, name() + suffix), {}});
    }
    row->free_from = slice.end;
    slice.track = row->track;
    send_whole(slice);
  }

  void send_whole(const Slice& slice) {
    sink_.begin(slice);
    sink_.end(slice);
  }

  const Activity& own_activity(std::string_view name) {
    return timeline_.activity(std::nullopt, "quern", name);
  }

  Slice on_thread(const Activity& activity, Nanoseconds begin, Nanoseconds end) {
    Slice slice;
    slice.track = &thread_track();
    slice.activity = &activity;
    slice.begin = moment(begin);
    slice.end = moment(end);
    return slice;
  }

  // A node has its path's name, as in the report. So has a device's work that a Kokkos call owns.
  const Slice& blank_for(NodeIndex index) {
    const auto at = static_cast<std::size_t>(index);
    Slice& blank = blanks_[at];
    if (blank.activity != nullptr) return blank;
    const model::Node& node = process_.nodes[at];
    const std::string_view own_name = subjects_.of(node).name;
    const std::optional<PathIndex> path =
        at < entry_.paths.size() ? entry_.paths[at] : std::nullopt;
    const Path* named = path ? &timeline_.summary_.at(*path) : nullptr;
    const bool is_on_device = format::is_on_device(node.kind);
    if (named != nullptr && (is_on_device || named->kind == node.kind)) blank.path = path;
    blank.activity = &timeline_.activity(
        node.kind, format::name_of(node.kind),
        or_unnamed(blank.path && node.kind != Kind::device_call ? named->name : own_name),
        is_on_device ? own_name : "");
    return blank;
  }

  Slice slice_of(const model::Call& call) {
    const Track& track = thread_track();
    Slice slice = blank_for(call.node);
    slice.track = &track;
    slice.begin = moment(call.begin);
    slice.end = moment(call.end);
    slice.began_earlier = call.began_earlier;
    slice.cut = call.cut;
    if (slice.activity->kind == Kind::copy && !call.began_earlier) {
      slice.bytes = call.value;
    } else if (call.value != 0) {
      slice.flow = flow_of_launch(call.value);
    }
    return slice;
  }

  Timeline& timeline_;
  TimelineSink& sink_;
  const model::Process& process_;
  const Process& entry_;
  const std::function<void(double)>& progress_;
  ProcessId id_;
  const Alignment::Part& part_;
  Nanoseconds start_;
  Seconds empty_kernel_;
  std::vector<std::uint32_t> thread_numbers_;
  Subjects subjects_;
  std::vector<Slice> blanks_;  ///< for each node, what its slices have in common

  std::deque<Track> tracks_;
  std::map<std::pair<Track::Type, std::string_view>, const Track*> level_tracks_;
  std::map<std::pair<const model::View*, bool>, const Activity*> memory_activities_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<Row>> stream_rows_;
  std::vector<Row> section_rows_;
  std::map<model::FrameIndex, std::vector<Code>> stacks_;

  const Activity* send_ = nullptr;
  const Activity* receive_ = nullptr;
  std::size_t sends_ = 0;
  std::size_t receives_ = 0;
  std::vector<model::MpiEvent> at_end_of_call_;

  std::uint32_t thread_number_ = 0;
  const Track* thread_ = nullptr;
};

std::string_view cut_text(const Slice& slice) {
  static constexpr std::array<std::array<std::string_view, 2>, 5> texts{{
      {"", "began before the trace"},
      {"unfinished", "began before the trace; unfinished"},
      {"outlasted the trace", "began before the trace; outlasted the trace"},
      {"its end is lost", "began before the trace; its end is lost"},
      {"outlasted the call around it", "began before the trace; outlasted the call around it"},
  }};
  return texts[static_cast<std::size_t>(slice.cut)][slice.began_earlier ? 1 : 0];
}

Nanoseconds origin_of(const Summary& summary) {
  Nanoseconds origin = Nanoseconds::max();
  for (const Process& process : summary.processes) origin = std::min(origin, process.started_unix);
  return origin;
}

// Bounded, since a damaged header can give any date.
Nanoseconds start_after(Nanoseconds origin, const Process& process) {
  const std::uint64_t distance = static_cast<std::uint64_t>(process.started_unix.count()) -
                                 static_cast<std::uint64_t>(origin.count());
  return Nanoseconds(std::min<std::uint64_t>(distance, model::longest_trace.count()));
}

const Activity& Timeline::activity(std::optional<Kind> kind, std::string_view category,
                                   std::string_view name, std::string_view work) {
  if (const auto known = activities_.find({category, name, work}); known != activities_.end())
    return known->second;
  const Activity added{static_cast<std::uint32_t>(activities_.size()), kind, category,
                       labels_.keep(name), labels_.keep(work)};
  sink_.add_activity(added);
  return activities_[{category, added.name, added.work}] = added;
}

std::optional<std::string> Timeline::add(const model::Process& process, const Process& entry,
                                         const std::function<void(double)>& progress) {
  sink_.add_process(entry, process_name(summary_, entry));
  Translator translator(*this, process, entry, progress);
  return model::read_trace(process, translator);
}

}  // namespace quern::analysis
