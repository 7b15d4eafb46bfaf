// SPDX-License-Identifier: Apache-2.0
// Perfetto's protobuf: a stream of packets, all on one sequence, with names interned.
#include <algorithm>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <protozero/varint.hpp>

#include "export/formats.hpp"
#include "export/output.hpp"
#include "format/affixes.hpp"
#include "text/text.hpp"

namespace quern::exports {
namespace {

using namespace analysis;
using Message = protozero::pbf_writer;

// The numbers of the fields, message by message.
namespace packet {
enum : std::uint32_t {
  in_trace = 1,
  timestamp = 8,
  sequence_id = 10,
  event = 11,
  interned = 12,
  sequence_flags = 13,
  track = 60,
  sample = 66
};
enum : std::uint32_t { state_cleared = 1, needs_state = 2 };
}  // namespace packet
namespace track {
enum : std::uint32_t { uuid = 1, name = 2, process = 3, thread = 4, parent_uuid = 5, counter = 8 };
enum : std::uint32_t { pid = 1, tid = 2, thread_name = 5, command_line = 2, process_name = 6 };
enum : std::uint32_t { counter_unit = 3, unit_bytes = 3 };
}  // namespace track
namespace event {
enum : std::uint32_t {
  category_iid = 3,
  annotation = 4,
  type = 9,
  name_iid = 10,
  track_uuid = 11,
  counter_value = 30,
  double_counter_value = 44,
  flow_id = 47
};
enum Type : std::uint32_t { begin = 1, end = 2, instant = 3, counter = 4 };
}  // namespace event
namespace annotation {
enum : std::uint32_t { uint_value = 3, string_value = 6, name = 10 };
}
namespace interned {
enum : std::uint32_t {
  category = 1,
  name = 2,
  function = 5,
  frame = 6,
  stack = 7,
  path = 17,
  mapping = 19
};
enum : std::uint32_t {
  entry_iid = 1,
  entry_name = 2,
  function_of_frame = 2,
  mapping_of_frame = 3,
  frame_of_stack = 2,
  path_of_mapping = 7
};
}  // namespace interned
namespace sample {
enum : std::uint32_t { pid = 2, tid = 3, stack_iid = 4, mode = 5 };
enum : std::uint32_t { user_mode = 2 };
}  // namespace sample

constexpr std::uint32_t sequence = 1;

// Tracks take the even uuids, and processes and sampled threads the odd ones.
std::uint64_t uuid_of(const Track& track) { return 2 * (std::uint64_t{track.number} + 1); }
std::uint64_t uuid_of_id(std::uint32_t id) { return 2 * std::uint64_t{id} - 1; }

std::uint64_t iid_of(const Activity& activity) { return std::uint64_t{activity.number} + 1; }

void annotate(Message& event, const char* name, std::string_view text) {
  Message entry(event, event::annotation);
  entry.add_string(annotation::name, name);
  entry.add_string(annotation::string_value, as_utf8(text));
}

void annotate(Message& event, const char* name, std::uint64_t number) {
  Message entry(event, event::annotation);
  entry.add_string(annotation::name, name);
  entry.add_uint64(annotation::uint_value, number);
}

/// Writes the fields of a packet other than its timestamp.
template <typename Fill>
void encode_event(std::string& fields, event::Type type, const Track& track, Fill fill) {
  fields.clear();
  Message body(fields);
  body.add_uint32(packet::sequence_id, sequence);
  if (type == event::begin || type == event::instant)
    body.add_uint32(packet::sequence_flags, packet::needs_state);
  Message event(body, packet::event);
  event.add_uint32(event::type, type);
  event.add_uint64(event::track_uuid, uuid_of(track));
  fill(event);
}

void describe(Message& event, const Slice& slice) {
  event.add_uint64(event::name_iid, iid_of(*slice.activity));
  event.add_uint64(event::category_iid, iid_of(*slice.activity));
  if (slice.flow != 0) event.add_fixed64(event::flow_id, slice.flow);
  if (!slice.activity->work.empty()) annotate(event, "work", slice.activity->work);
  if (slice.bytes) annotate(event, "bytes", *slice.bytes);
  if (slice.message == nullptr) return;
  annotate(event, "peer", static_cast<std::uint64_t>(slice.message->peer));
  annotate(event, "tag", static_cast<std::uint64_t>(slice.message->tag));
}

class PerfettoWriter : public TimelineSink {
 public:
  explicit PerfettoWriter(Output& output) : output_(output) {
    write_packet(
        [](Message& body) { body.add_uint32(packet::sequence_flags, packet::state_cleared); });
  }

  // Real pids repeat across hosts, so processes and threads are numbered afresh.
  void add_process(const Process& process, const std::string& name) override {
    pid_ = ++latest_id_;
    sampled_threads_.clear();
    stacks_.clear();
    write_packet([&](Message& body) {
      Message descriptor(body, packet::track);
      descriptor.add_uint64(track::uuid, uuid_of_id(pid_));
      Message details(descriptor, track::process);
      details.add_uint32(track::pid, pid_);
      details.add_string(track::process_name, as_utf8(name));
      for (const std::string_view word : process.command)
        details.add_string(track::command_line, as_utf8(word));
    });
  }

  void add_track(const Track& added) override {
    write_packet([&](Message& body) {
      Message descriptor(body, packet::track);
      descriptor.add_uint64(track::uuid, uuid_of(added));
      if (added.type == Track::Type::thread) {
        Message details(descriptor, track::thread);
        details.add_uint32(track::pid, pid_);
        details.add_uint32(track::tid, added.is_main_thread ? pid_ : ++latest_id_);
        return details.add_string(track::thread_name, added.name);
      }
      descriptor.add_uint64(track::parent_uuid, uuid_of_id(pid_));
      descriptor.add_string(track::name, as_utf8(added.name));
      if (added.type == Track::Type::counter) descriptor.add_message(track::counter, std::string());
      if (added.type == Track::Type::memory)
        Message(descriptor, track::counter).add_uint32(track::counter_unit, track::unit_bytes);
    });
  }

  void add_activity(const Activity& activity) override {
    plain_begins_.emplace_back();
    write_packet([&](Message& body) {
      body.add_uint32(packet::sequence_flags, packet::needs_state);
      Message data(body, packet::interned);
      for (const auto& [field, text] : {std::pair(interned::category, activity.category),
                                        std::pair(interned::name, activity.name)}) {
        Message entry(data, field);
        entry.add_uint64(interned::entry_iid, iid_of(activity));
        entry.add_string(interned::entry_name, as_utf8(text));
      }
    });
  }

  void begin(const Slice& slice) override {
    const bool is_plain = slice.flow == 0 && !slice.bytes;
    write_event(is_plain ? plain_begins_[slice.activity->number] : fresh(), slice.begin,
                event::begin, *slice.track, [&](Message& event) { describe(event, slice); });
  }

  void end(const Slice& slice) override {
    const std::string_view cut = cut_text(slice);
    write_event(cut.empty() ? plain_end_ : fresh(), slice.end, event::end, *slice.track,
                [&](Message& event) {
                  if (!cut.empty()) annotate(event, "cut", cut);
                });
  }

  void instant(const Slice& slice) override {
    write_event(fresh(), slice.begin, event::instant, *slice.track,
                [&](Message& event) { describe(event, slice); });
  }

  void level(const Level& level) override {
    write_event(fresh(), level.at, event::counter, level.track, [&](Message& event) {
      if (level.track.type == Track::Type::memory) {
        event.add_int64(event::counter_value, static_cast<std::int64_t>(level.value));
      } else {
        event.add_double(event::double_counter_value, level.value);
      }
    });
  }

  void sample(const StackSample& taken) override {
    const std::uint64_t stack = stack_of(taken);
    const std::uint32_t thread = taken.thread_id ? sampled_thread(*taken.thread_id) : pid_;
    write_packet([&](Message& body) {
      body.add_uint64(packet::timestamp, static_cast<std::uint64_t>(taken.at.count()));
      body.add_uint32(packet::sequence_flags, packet::needs_state);
      Message entry(body, packet::sample);
      entry.add_uint32(sample::pid, pid_);
      entry.add_uint32(sample::tid, thread);
      entry.add_uint64(sample::stack_iid, stack);
      entry.add_uint32(sample::mode, sample::user_mode);
    });
  }

 private:
  /// Most events differ from an earlier one only in their time, and are not encoded again.
  struct Encoded {
    std::optional<std::uint32_t> track;
    std::string fields;
  };

  Encoded& fresh() {
    scratch_.track.reset();
    return scratch_;
  }

  template <typename Fill>
  void write_packet(Fill fill) {
    std::string bytes;
    {
      Message trace(bytes);
      Message body(trace, packet::in_trace);
      body.add_uint32(packet::sequence_id, sequence);
      fill(body);
    }
    output_.write(bytes);
  }

  /// Returns the id of what `key` stands for, which is written the first time.
  template <typename Key, typename Fill>
  std::uint64_t intern(std::map<Key, std::uint64_t>& known, const Key& key, std::uint32_t field,
                       Fill fill) {
    const auto [place, is_new] = known.try_emplace(key, latest_iid_ + 1);
    if (!is_new) return place->second;
    write_packet([&](Message& body) {
      body.add_uint32(packet::sequence_flags, packet::needs_state);
      Message data(body, packet::interned);
      Message entry(data, field);
      entry.add_uint64(interned::entry_iid, ++latest_iid_);
      fill(entry);
    });
    return place->second;
  }

  std::uint64_t frame_of(const Code& code) {
    const auto text = [&](std::uint32_t field, std::string_view name) {
      return intern(texts_, {field, name}, field,
                    [&](Message& entry) { entry.add_string(interned::entry_name, as_utf8(name)); });
    };
    const std::uint64_t function = text(interned::function, code.function);
    const std::uint64_t path =
        text(interned::path, code.module.empty() ? "Kokkos" : format::file_name_of(code.module));
    const std::uint64_t mapping = intern(mappings_, path, interned::mapping, [&](Message& entry) {
      entry.add_uint64(interned::path_of_mapping, path);
    });
    return intern(frames_, {function, mapping}, interned::frame, [&](Message& entry) {
      entry.add_uint64(interned::function_of_frame, function);
      entry.add_uint64(interned::mapping_of_frame, mapping);
    });
  }

  std::uint64_t stack_of(const StackSample& taken) {
    if (const auto known = stacks_.find(taken.stack); known != stacks_.end()) return known->second;
    std::vector<std::uint64_t> frames;
    frames.reserve(taken.frames.size());
    for (const Code& code : taken.frames) frames.push_back(frame_of(code));
    return intern(stacks_, taken.stack, interned::stack, [&](Message& entry) {
      for (const std::uint64_t frame : frames) entry.add_uint64(interned::frame_of_stack, frame);
    });
  }

  std::uint32_t sampled_thread(std::uint64_t system_id) {
    const auto [place, is_new] = sampled_threads_.try_emplace(system_id, latest_id_ + 1);
    if (!is_new) return place->second;
    write_packet([&](Message& body) {
      Message descriptor(body, packet::track);
      descriptor.add_uint64(track::uuid, uuid_of_id(++latest_id_));
      Message details(descriptor, track::thread);
      details.add_uint32(track::pid, pid_);
      details.add_uint32(track::tid, latest_id_);
      details.add_string(track::thread_name, fmt::format("sampled thread {}", system_id));
    });
    return place->second;
  }

  template <typename Fill>
  void write_event(Encoded& encoded, Nanoseconds at, event::Type type, const Track& track,
                   Fill fill) {
    if (encoded.track != track.number) encode_event(encoded.fields, type, track, fill);
    encoded.track = track.number;

    const auto time = static_cast<std::uint64_t>(at.count());
    const auto time_bytes = static_cast<std::size_t>(protozero::length_of_varint(time));
    const std::size_t packet_bytes = 1 + time_bytes + encoded.fields.size();
    // The packet's tag and length, then the timestamp. A tag is its field's number and a wire type.
    output_.write_in_place(1 + protozero::max_varint_length + packet_bytes, [&](char* end) {
      *end++ = packet::in_trace << 3U | 2U;
      end += protozero::add_varint_to_buffer(end, packet_bytes);
      *end++ = packet::timestamp << 3U;
      end += protozero::add_varint_to_buffer(end, time);
      return std::copy(encoded.fields.begin(), encoded.fields.end(), end);
    });
  }

  Output& output_;
  std::uint32_t latest_id_ = 0;
  std::uint32_t pid_ = 0;
  std::vector<Encoded> plain_begins_;  ///< by activity
  Encoded plain_end_;
  Encoded scratch_;

  std::uint64_t latest_iid_ = 0;
  std::map<std::pair<std::uint32_t, std::string_view>, std::uint64_t> texts_;
  std::map<std::uint64_t, std::uint64_t> mappings_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> frames_;
  std::map<std::uint32_t, std::uint64_t> stacks_;  ///< these two are of the latest process
  std::map<std::uint64_t, std::uint32_t> sampled_threads_;
};

}  // namespace

void write_perfetto(const Job& job) {
  Output output(job.path);
  PerfettoWriter writer(output);
  play_timeline(job, writer);
  output.close();
}

}  // namespace quern::exports
