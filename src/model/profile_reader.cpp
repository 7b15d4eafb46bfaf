// SPDX-License-Identifier: Apache-2.0
#include "model/profile_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <unordered_map>

#include "format/seal.hpp"
#include "model/blocks.hpp"
#include "model/causal_reader.hpp"
#include "model/error.hpp"
#include "model/file.hpp"
#include "model/lifetime.hpp"
#include "model/profile_bytes.hpp"
#include "model/stack_reader.hpp"

namespace quern::model {
namespace {

using format::Ticks;

format::Header checked_header(const std::filesystem::path& path, std::string_view bytes) {
  const auto header = copy_of<format::Header>(bytes);
  const auto unreadable = [&](const char* reason) {
    return UnreadableFile(fmt::format("{} {}", path.string(), reason));
  };
  if (header.magic == decltype(header.magic){})
    throw BlankFile(path.string() + " is blank, as when a process is killed while it starts");
  if (header.magic != format::magic) throw unreadable("does not begin as a quern profile does");
  refuse_newer_format(path, header.version, format::version);
  if (bytes.size() < sizeof header) throw unreadable("is cut off within its header");
  if (header.version == 0 || header.header_bytes < sizeof header ||
      header.header_bytes > header.used_bytes || header.ticks_per_second == 0) {
    throw unreadable("has a damaged header");
  }
  return header;
}

template <typename Owner, typename Block>
bool read_as(std::string_view bytes, Owner& owner, bool (Owner::*read)(const Block&)) {
  return bytes.size() >= sizeof(Block) && (owner.*read)(copy_of<Block>(bytes));
}

class Reader {
 public:
  Reader(const format::Header& header, Process& process, std::optional<std::size_t> most_samples)
      : header_(header), process_(process), most_samples_(most_samples) {}

  void read_blocks(std::string_view file);
  void finish(const std::optional<Manifest>& manifest);

 private:
  struct Stamps {
    NodeIndex thread;
    Ticks opened_at;
    Ticks closed_at;
    std::uint8_t latest_bucket;
  };

  bool read_block(format::Tag tag, std::string_view bytes);
  bool read_text(format::Tag tag, std::string_view bytes);
  bool read_node(const format::Node& block);
  bool read_sketch(const format::Sketch& block);
  bool read_counter(const format::UserCounter& block);
  bool read_section(const format::Section& block);
  bool read_space(const format::Space& block);
  bool read_view(const format::View& block);
  bool read_device(const format::Device& block);
  bool read_stream(const format::Stream& block);
  bool read_gpu_reading(const format::GpuReading& block);
  bool read_device_work(const format::DeviceWork& block);
  bool read_trace(const format::Trace& block);
  bool read_chunk(std::string_view bytes);
  bool read_peer(const format::Peer& block);
  bool read_counts(const format::Counts& block);
  void note_for_trace(Trace::Block block);
  void note_if_untimely(const format::Node& block, NodeIndex index);
  void read_identity();
  void measure_open_calls();

  void note_damage(std::string reason) {
    if (!process_.damage) process_.damage = std::move(reason);
  }
  [[nodiscard]] std::optional<std::string_view> text(format::Ref<format::Text> ref) const {
    return texts_.find(ref);
  }
  [[nodiscard]] Seconds seconds(Ticks ticks) const {
    return Seconds(static_cast<double>(ticks) / static_cast<double>(header_.ticks_per_second));
  }
  [[nodiscard]] Seconds moment(Ticks at) const {
    return seconds(at - std::min(at, header_.started_at));
  }

  const format::Header& header_;
  Process& process_;
  std::optional<std::size_t> most_samples_;
  std::uint32_t offset_ = 0;  ///< of the block being read
  ByOffset<std::string_view> texts_;
  ByOffset<NodeIndex> nodes_;
  StackReader stacks_{texts_, nodes_, process_};
  CausalReader causal_{texts_, process_};
  /// By offset, the index of each space and the serial number of its peak.
  std::unordered_map<std::uint32_t, std::pair<std::size_t, std::uint64_t>> spaces_;
  std::unordered_map<std::uint32_t, std::size_t> devices_;
  std::vector<Stamps> stamps_;  ///< for each node
  std::vector<format::Section> running_sections_;
  Ticks last_event_ = 0;
  Ticks clock_step_ = 0;
};

void Reader::read_blocks(std::string_view file) {
  if (file.size() < header_.used_bytes) {
    note_damage(fmt::format("it is cut off after {} of {} bytes", file.size(), header_.used_bytes));
  } else if (header_.seal != 0 &&
             header_.seal != format::seal_of(file.data(), header_.used_bytes)) {
    note_damage("its checksum does not match, so any figure from it may be wrong");
  }
  file = file.substr(0, header_.used_bytes);
  for (std::size_t at = header_.header_bytes; at < file.size();) {
    const auto block = copy_of<format::BlockHeader>(file.substr(at));
    const bool whole = block.bytes != 0 && block.bytes % format::block_alignment == 0 &&
                       block.bytes <= file.size() - at;
    offset_ = static_cast<std::uint32_t>(at);
    if (!whole || !read_block(block.tag, file.substr(at, block.bytes))) {
      note_damage(fmt::format("the block at byte {} makes no sense", at));
    }
    if (!whole) return;
    at += block.bytes;
  }
}

bool Reader::read_block(format::Tag tag, std::string_view bytes) {
  switch (tag) {
    case format::Tag::text:
    case format::Tag::metadata: return read_text(tag, bytes);
    case format::Tag::node: return read_as(bytes, *this, &Reader::read_node);
    case format::Tag::sketch: return read_as(bytes, *this, &Reader::read_sketch);
    case format::Tag::counter: return read_as(bytes, *this, &Reader::read_counter);
    case format::Tag::section: return read_as(bytes, *this, &Reader::read_section);
    case format::Tag::space: return read_as(bytes, *this, &Reader::read_space);
    case format::Tag::view: return read_as(bytes, *this, &Reader::read_view);
    case format::Tag::device: return read_as(bytes, *this, &Reader::read_device);
    case format::Tag::stream: return read_as(bytes, *this, &Reader::read_stream);
    case format::Tag::device_work: return read_as(bytes, *this, &Reader::read_device_work);
    case format::Tag::gpu_reading: return read_as(bytes, *this, &Reader::read_gpu_reading);
    case format::Tag::trace: return read_as(bytes, *this, &Reader::read_trace);
    case format::Tag::chunk: return read_chunk(bytes);
    case format::Tag::peer: return read_as(bytes, *this, &Reader::read_peer);
    case format::Tag::module: return stacks_.read_module(offset_, bytes);
    case format::Tag::stack_root: return stacks_.read_root(offset_, bytes);
    case format::Tag::frames: return stacks_.read_frames(offset_, bytes);
    case format::Tag::launch: return read_as(bytes, stacks_, &StackReader::read_launch);
    case format::Tag::extent: return stacks_.read_extent(offset_, bytes);
    case format::Tag::observation: return read_as(bytes, stacks_, &StackReader::read_observation);
    case format::Tag::counts:
    case format::Tag::spot_counts: return read_as(bytes, *this, &Reader::read_counts);
    case format::Tag::progress: return read_as(bytes, causal_, &CausalReader::read_progress);
    case format::Tag::experiment: return read_as(bytes, causal_, &CausalReader::read_experiment);
    case format::Tag::target_time: return read_as(bytes, causal_, &CausalReader::read_target_time);
    case format::Tag::recurrence: return read_as(bytes, causal_, &CausalReader::read_recurrence);
  }
  return true;  // from a later release
}

bool Reader::read_text(format::Tag tag, std::string_view bytes) {
  const std::uint64_t length = copy_of<format::Text>(bytes).length;
  if (length > bytes.size() - sizeof(format::Text)) return false;
  const std::string_view contents = bytes.substr(sizeof(format::Text), length);
  if (tag == format::Tag::text) {
    texts_.add(offset_, contents);
    return true;
  }
  const std::size_t end_of_key = contents.find('\0');
  if (end_of_key == std::string_view::npos) return false;
  process_.metadata[contents.substr(0, end_of_key)] = contents.substr(end_of_key + 1);
  return true;
}

bool Reader::read_node(const format::Node& block) {
  const auto index = static_cast<NodeIndex>(process_.nodes.size());
  Node node;
  Stamps stamps{index, block.opened_at, block.closed_at, block.latest_bucket};
  if (block.kind > format::last_kind) return false;
  if (block.kind != Kind::thread) {
    const auto parent = nodes_.find(block.parent);
    const auto label = text(block.label);
    if (!parent || !label) return false;
    node.parent = parent;
    node.label = *label;
    stamps.thread = stamps_[static_cast<std::size_t>(*parent)].thread;
  }
  node.kind = block.kind;
  (block.kind == Kind::copy ? node.to_itself : node.device_side) = block.detail != 0;
  node.folded = (block.flags & format::node_flag::folded) != 0;
  node.fenced = (block.flags & format::node_flag::fenced) != 0;
  node.traced = (block.flags & format::node_flag::traced) != 0;
  node.main_thread = (block.flags & format::node_flag::main_thread) != 0;
  node.backend = format::backend_of(block.detail);
  node.calls = block.calls;
  node.bytes = block.bytes;
  if (block.calls > 0) {
    node.total = seconds(block.total);
    node.first = seconds(block.first);
    node.last_end = moment(block.closed_at);
    node.min = seconds(block.min);
    node.max = seconds(std::max(block.min, block.max));
  }

  // A few durations might share a divisor by chance, and a device's are by another clock.
  if (clock_step_ != 1 && block.calls > 2 && !format::is_on_device(block.kind))
    clock_step_ = std::gcd(std::gcd(std::gcd(clock_step_, block.total), block.min),
                           std::gcd(block.max, block.first));

  note_if_untimely(block, index);
  last_event_ = std::max({last_event_, block.opened_at, block.closed_at});
  nodes_.add(offset_, index);
  note_for_trace({format::Tag::node, static_cast<std::uint32_t>(index)});
  stamps_.push_back(stamps);
  process_.nodes.push_back(std::move(node));
  return true;
}

void Reader::note_if_untimely(const format::Node& block, NodeIndex index) {
  // Annotations and a device's driver may send these at any time.
  if (block.kind == Kind::thread || block.kind == Kind::region || block.kind == Kind::mark ||
      block.kind >= Kind::device_call)
    return;
  const auto note = [index](Untimely& untimely) {
    if (untimely.paths++ == 0) untimely.example = index;
  };
  const bool early = header_.initialised_at == 0 || offset_ < header_.used_bytes_at_initialisation;
  if (early && header_.forked_from == 0) note(process_.before_initialising);
  if (header_.finalised_at != 0 &&
      std::max(block.opened_at, block.closed_at) > header_.finalised_at) {
    note(process_.after_finalising);
  }
}

bool Reader::read_sketch(const format::Sketch& block) {
  const auto index = nodes_.find(block.node);
  if (!index || block.sample_count > format::sample_capacity) return false;
  Node& node = process_.nodes[static_cast<std::size_t>(*index)];
  if (block.first_ended_at != 0)
    node.first_two_ends = {moment(block.first_ended_at), moment(block.second_ended_at)};
  Sketch& sketch = node.sketch = {};
  const std::size_t count =
      std::min<std::size_t>(block.sample_count, most_samples_.value_or(SIZE_MAX));
  // Each process starts elsewhere, so that together they cover the whole run.
  const std::size_t start =
      count < block.sample_count ? static_cast<std::uint32_t>(header_.rank) * 0x9E3779B1U >> 8U : 0;
  for (std::size_t kept = 0; kept < count; ++kept) {
    const std::size_t sample = (start + kept * block.sample_count / count) % block.sample_count;
    sketch.samples.push_back(
        std::clamp(seconds(format::unpack(block.samples[sample])), node.min, node.max));
  }
  if (most_samples_) return true;
  auto buckets = block.buckets;
  if (const std::size_t latest = stamps_[static_cast<std::size_t>(*index)].latest_bucket;
      latest != 0 && latest <= buckets.size())
    ++buckets[latest - 1];
  // A live node may be a few calls ahead of its sketch or behind it. A wrapped bucket is far
  // behind.
  const std::uint64_t counted = std::accumulate(buckets.begin(), buckets.end(), std::uint64_t{0});
  const bool wrapped = node.calls > counted + (std::uint64_t{1} << 31U);
  for (std::size_t bucket = 0; bucket < format::bucket_count && !wrapped; ++bucket) {
    if (buckets[bucket] == 0) continue;
    const bool is_last = bucket + 1 == format::bucket_count;
    sketch.histogram.push_back(
        {seconds(format::bucket_start(bucket)),
         is_last ? Seconds::max() : seconds(format::bucket_start(bucket + 1)), buckets[bucket]});
  }

  return true;
}

bool Reader::read_counter(const format::UserCounter& block) {
  const auto label = text(block.label);
  if (label && block.count > 0) {
    note_for_trace({format::Tag::counter, static_cast<std::uint32_t>(process_.counters.size())});
    process_.counters.push_back(
        {*label, block.count, moment(block.last_at), block.last, block.min, block.max, block.sum});
    last_event_ = std::max(last_event_, block.last_at);
  }
  return label.has_value();
}

bool Reader::read_section(const format::Section& block) {
  // Blocks are reused, so this label may stand later in the file; finish() looks it up.
  if (block.started_at != 0) running_sections_.push_back(block);
  return true;
}

bool Reader::read_space(const format::Space& block) {
  const auto name = text(block.name);
  if (!name || block.series_count > format::series_capacity || block.period_log2 > 63) return false;
  note_for_trace({format::Tag::space, static_cast<std::uint32_t>(process_.spaces.size())});
  spaces_[offset_] = {process_.spaces.size(), block.peak_serial};
  process_.spaces.push_back({*name,
                             block.live_bytes,
                             block.peak_bytes,
                             moment(block.peak_at),
                             seconds(Ticks{1} << block.period_log2),
                             {block.series.begin(), block.series.begin() + block.series_count},
                             {}});
  return true;
}

bool Reader::read_view(const format::View& block) {
  const auto space = spaces_.find(block.space.offset);
  const auto label = text(block.label);
  if (space == spaces_.end() || (block.label && !label)) return false;
  const auto [index, peak_serial] = space->second;
  note_for_trace({format::Tag::view, static_cast<std::uint32_t>(index),
                  static_cast<std::uint32_t>(process_.spaces[index].views.size())});
  process_.spaces[index].views.push_back(
      {label, block.allocations, block.allocated_bytes, block.live_allocations, block.live_bytes,
       block.peak_serial == peak_serial ? block.at_peak_bytes : block.live_bytes,
       seconds(block.lived), block.most_live_bytes,
       block.replaced_serial == peak_serial ? block.replaced_bytes : 0});
  stacks_.note_view(offset_, label);
  return true;
}

bool Reader::read_device(const format::Device& block) {
  const auto name = text(block.name);
  if (!name) return false;
  devices_[offset_] = process_.devices.size();
  process_.devices.push_back(
      {block.number, *name, seconds(block.busy), seconds(block.overlapped), {}, block.limits});
  return true;
}

bool Reader::read_stream(const format::Stream& block) {
  const auto device = devices_.find(block.device.offset);
  if (device == devices_.end()) return false;
  process_.devices[device->second].streams.push_back(
      {block.id != format::other_streams ? std::optional(block.id) : std::nullopt, block.launches,
       seconds(block.total), seconds(block.overlapped)});
  return true;
}

bool Reader::read_device_work(const format::DeviceWork& block) {
  const auto index = nodes_.find(block.node);
  if (!index) return false;
  process_.nodes[static_cast<std::size_t>(*index)].device_work = {
      seconds(block.charged), seconds(block.overlapped), block.shape, block.shapes_differ != 0};
  return true;
}

bool Reader::read_gpu_reading(const format::GpuReading& block) {
  const auto index = nodes_.find(block.node);
  if (!index) return false;
  process_.gpu_readings.emplace(
      *index, GpuReading{seconds(block.duration), seconds(block.usual), block.shape, block.counts});
  return true;
}

bool Reader::read_trace(const format::Trace& block) {
  if (process_.trace || block.stop > format::TraceStop::write_failed) return false;
  process_.trace = {block, header_.started_at, header_.ticks_per_second, 0, {}, {}};
  return true;
}

bool Reader::read_chunk(std::string_view bytes) {
  const auto root = nodes_.find(copy_of<format::Chunk>(bytes).thread);
  if (!process_.trace || bytes.size() != process_.trace->extent.chunk_bytes || !root ||
      process_.at(*root).kind != Kind::thread)
    return false;
  process_.trace->threads.push_back({*root, bytes, {}});
  return true;
}

bool Reader::read_peer(const format::Peer& block) {
  if (block.rank >= 0) process_.peers.push_back(block);
  return block.rank >= 0;
}

bool Reader::read_counts(const format::Counts& block) {
  const auto node = nodes_.find(block.node);
  if (!node) return false;
  auto& list =
      block.block.tag == format::Tag::counts ? process_.event_counts : process_.spot_counts;
  EventCounts& counts = list.emplace_back(*node, EventCounts{}).second;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    if ((block.counted >> index & 1U) != 0) counts[index] = block.values[index];
  }
  return true;
}

void Reader::note_for_trace(Trace::Block block) {
  if (!process_.trace) return;
  process_.trace->blocks.resize(format::block_number(offset_));
  process_.trace->blocks.push_back(block);
}

void Reader::read_identity() {
  if (process_.value_of(format::key::traced_backend) == format::name_of(Backend::hip))
    process_.traced_backend = Backend::hip;
  for (Node& node : process_.nodes) {
    if (node.kind == Kind::device_call || format::is_on_device(node.kind))
      node.backend = process_.traced_backend;
  }
  process_.host = process_.value_of(format::key::host).value_or("");
  if (const auto command = process_.value_of(format::key::command)) {
    process_.command = split_fields(*command);
  }
  process_.pid = header_.pid;
  if (header_.rank >= 0) process_.rank = header_.rank;
  if (header_.forked_from != 0) process_.forked_from = header_.forked_from;
  process_.execution = header_.execution;
  process_.counts_cycles = header_.clock == format::ClockSource::cycle_counter;
  process_.clock_step = seconds(std::max<Ticks>(clock_step_, 1));
  process_.snapshot = header_.storage == format::Storage::snapshot;
  process_.started_unix = std::chrono::nanoseconds(header_.started_unix_ns);
  process_.initialised = header_.initialised_at != 0;
  process_.finalised = header_.finalised_at != 0;
  process_.exited = header_.exited_at != 0;
  if (header_.peak_resident_bytes != 0) process_.peak_resident_bytes = header_.peak_resident_bytes;
}

// A call that never ended lasts as long as its thread did. A thread other than the main one that
// is idle at the end counts only up to its last event.
void Reader::measure_open_calls() {
  std::vector<Seconds> thread_end(stamps_.size());
  for (std::size_t index = 0; index < stamps_.size(); ++index) {
    const Stamps& stamps = stamps_[index];
    const Node& node = process_.nodes[index];
    const Stamps& thread = stamps_[static_cast<std::size_t>(stamps.thread)];
    const bool lasts = thread.opened_at != 0 && stamps.opened_at != 0 &&
                       (node.kind != Kind::thread || node.main_thread);
    Seconds& end = thread_end[static_cast<std::size_t>(stamps.thread)];
    if (format::is_on_device(node.kind)) continue;
    end = std::max(end, lasts ? process_.duration : moment(stamps.closed_at));
  }
  for (std::size_t index = 0; index < stamps_.size(); ++index) {
    const Stamps& stamps = stamps_[index];
    if (stamps.opened_at == 0) continue;
    const Seconds end = thread_end[static_cast<std::size_t>(stamps.thread)];
    process_.nodes[index].open_for = std::max(end - moment(stamps.opened_at), Seconds{});
  }
  if (!process_.trace) return;
  for (Trace::Thread& thread : process_.trace->threads)
    thread.end = thread_end[static_cast<std::size_t>(thread.root)];
}

void Reader::finish(const std::optional<Manifest>& manifest) {
  read_identity();
  stacks_.finish(header_.ticks_per_second);
  process_.duration = moment(
      std::max({last_event_, header_.initialised_at, header_.finalised_at, header_.exited_at}));
  process_.last_event = process_.duration;
  if (process_.initialised) process_.initialised_at = moment(header_.initialised_at);
  if (process_.finalised) process_.finalised_at = moment(header_.finalised_at);
  extend_to_its_end(process_, header_.started_monotonic_ns, manifest);
  measure_open_calls();
  if (process_.trace && process_.trace->extent.stop != format::TraceStop::none) {
    std::uint64_t calls = 0;
    for (const Node& node : process_.nodes) calls += node.parent ? node.calls : 0;
    process_.trace->calls_after_stop =
        calls - std::min(calls, process_.trace->extent.calls_at_stop);
  }
  for (const format::Section& section : running_sections_) {
    if (const auto label = text(section.label))
      process_.running_sections.push_back({*label, moment(section.started_at)});
  }
  for (std::size_t index = 0; index < header_.anomalies.size(); ++index) {
    const format::AnomalyCount& entry = header_.anomalies[index];
    if (entry.count > 0)
      process_.anomalies.push_back({static_cast<Anomaly>(index), entry.count, text(entry.subject)});
  }
}

}  // namespace

Process read_profile(const File& file, const std::optional<Manifest>& manifest,
                     std::optional<std::size_t> most_samples) {
  Process process;
  process.file = file.path;
  process.source = file;
  process.contents = std::make_shared<std::string>(read_profile_bytes(file));
  const format::Header header = checked_header(file.path, *process.contents);
  Reader reader(header, process, most_samples);
  reader.read_blocks(*process.contents);
  reader.finish(manifest);
  return process;
}

}  // namespace quern::model
