// SPDX-License-Identifier: Apache-2.0
// The Open Trace Format 2, through its own library. Each track of slices is a location.
#include <fmt/format.h>
#include <otf2/otf2.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>

#include "analysis/totals/breakdown.hpp"
#include "export/formats.hpp"
#include "export/otf2_messages.hpp"
#include "format/build.hpp"
#include "text/text.hpp"

namespace quern::exports {
namespace {

using namespace analysis;
using namespace otf2;

constexpr std::uint64_t event_chunk_bytes = OTF2_CHUNK_SIZE_MIN;
constexpr std::uint64_t definition_chunk_bytes = OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT;
constexpr std::size_t longest_string = 100'000;  // a definition must fit in a chunk

enum Attribute : OTF2_AttributeRef { bytes_attribute, cut_attribute, flow_attribute };

template <typename Handle>
Handle* checked(Handle* handle) {
  check(handle != nullptr ? OTF2_SUCCESS : OTF2_ERROR_MEM_ALLOC_FAILED);
  return handle;
}

// Left alone, the library keeps 128 MiB of each location's events. Refusing a second chunk makes
// it write the first.
constexpr OTF2_MemoryCallbacks one_chunk_each{
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, std::uint64_t bytes) -> void* {
      return *chunk == nullptr ? *chunk = std::malloc(bytes) : nullptr;
    },
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, bool) {
      std::free(std::exchange(*chunk, nullptr));
    }};

constexpr OTF2_FlushCallbacks always_flush{[](void*, OTF2_FileType, OTF2_LocationRef, void*,
                                              bool) -> OTF2_FlushType { return OTF2_FLUSH; },
                                           nullptr};

OTF2_RegionRole role_of(const Activity& activity) {
  if (!activity.kind) return OTF2_REGION_ROLE_ARTIFICIAL;
  switch (*activity.kind) {
    case Kind::parallel_for:
    case Kind::parallel_reduce:
    case Kind::parallel_scan: return OTF2_REGION_ROLE_LOOP;
    case Kind::fence: return OTF2_REGION_ROLE_BARRIER;
    case Kind::copy:
    case Kind::device_copy: return OTF2_REGION_ROLE_DATA_TRANSFER;
    case Kind::allocation:
      return activity.category == "free" ? OTF2_REGION_ROLE_DEALLOCATE : OTF2_REGION_ROLE_ALLOCATE;
    case Kind::device_call: return OTF2_REGION_ROLE_WRAPPER;
    case Kind::mpi_call:
    case Kind::device_kernel: return OTF2_REGION_ROLE_FUNCTION;
    default: return OTF2_REGION_ROLE_CODE;
  }
}

OTF2_Paradigm paradigm_of(const Activity& activity, const Summary& summary) {
  if (!activity.kind) return OTF2_PARADIGM_MEASUREMENT_SYSTEM;
  if (activity.kind == Kind::mpi_call) return OTF2_PARADIGM_MPI;
  if (*activity.kind < Kind::device_call) return OTF2_PARADIGM_KOKKOS;
  return summary.device.backend == format::Backend::hip ? OTF2_PARADIGM_HIP : OTF2_PARADIGM_CUDA;
}

OTF2_TimeStamp stamp(Nanoseconds time) { return static_cast<OTF2_TimeStamp>(time.count()); }

class Otf2Writer : public TimelineSink {
 public:
  Otf2Writer(const std::filesystem::path& anchor, const Summary& summary)
      : summary_(summary), first_locations_(summary.processes.size(), OTF2_UNDEFINED_LOCATION) {
    catch_errors();
    archive_.reset(checked(OTF2_Archive_Open(
        anchor.parent_path().c_str(), anchor.stem().c_str(), OTF2_FILEMODE_WRITE, event_chunk_bytes,
        definition_chunk_bytes, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)));
    check(OTF2_Archive_SetFlushCallbacks(archive_.get(), &always_flush, nullptr));
    check(OTF2_Archive_SetMemoryCallbacks(archive_.get(), &one_chunk_each, nullptr));
    check(OTF2_Archive_SetSerialCollectiveCallbacks(archive_.get()));
    check(OTF2_Archive_SetCreator(archive_.get(), "quern " QUERN_VERSION));
    check(OTF2_Archive_OpenEvtFiles(archive_.get()));
  }

  void add_process(const Process& process, const std::string& name) override {
    close_locations();
    const auto host = hosts_.try_emplace(string(process.host), hosts_.size() + 1).first->second;
    process_group_ = static_cast<OTF2_LocationGroupRef>(groups_.size());
    groups_.push_back({string(name), host, OTF2_UNDEFINED_LOCATION_GROUP});
    process_name_ = name;
    process_ = static_cast<ProcessId>(&process - summary_.processes.data());
  }

  void add_track(const Track& track) override {
    if (track.type == Track::Type::memory || track.type == Track::Type::counter) {
      const Member metric{string(track.name),
                          string(track.type == Track::Type::memory ? "Byte" : "")};
      return refs_.push_back(metrics_.try_emplace(metric, metrics_.size()).first->second);
    }
    // Threads come one after another, and each open writer holds a file and some MiB.
    if (track.type == Track::Type::thread && latest_thread_)
      close_location(locations_[*latest_thread_]);
    if (track.type == Track::Type::thread) latest_thread_ = locations_.size();
    if (track.type == Track::Type::thread &&
        (track.is_main_thread || first_locations_[process_] == OTF2_UNDEFINED_LOCATION))
      first_locations_[process_] = locations_.size();
    const bool is_stream = track.type == Track::Type::stream;
    if (is_stream && groups_.size() == process_group_ + 1U)
      groups_.push_back({string("GPUs of " + process_name_), groups_.back().host, process_group_});
    refs_.push_back(static_cast<std::uint32_t>(locations_.size()));
    locations_.push_back(
        {string(track.name), is_stream, is_stream ? process_group_ + 1 : process_group_,
         checked(OTF2_Archive_GetEvtWriter(archive_.get(), locations_.size())), 0});
  }

  void add_activity(const Activity& activity) override {
    regions_.push_back(
        {string(activity.name), string(activity.work.empty() ? activity.name : activity.work),
         string(activity.category), role_of(activity), paradigm_of(activity, summary_)});
  }

  void begin(const Slice& slice) override {
    if (slice.bytes)
      check(OTF2_AttributeList_AddUint64(attributes_.get(), bytes_attribute, *slice.bytes));
    if (slice.flow != 0)
      check(OTF2_AttributeList_AddUint64(attributes_.get(), flow_attribute, slice.flow));
    check(OTF2_EvtWriter_Enter(writer_of(*slice.track), attributes_.get(), stamp(slice.begin),
                               slice.activity->number));
  }

  void end(const Slice& slice) override {
    if (const std::string_view cut = cut_text(slice); !cut.empty())
      check(OTF2_AttributeList_AddStringRef(attributes_.get(), cut_attribute, string(cut)));
    check(OTF2_EvtWriter_Leave(writer_of(*slice.track), attributes_.get(), stamp(slice.end),
                               slice.activity->number));
    length_ = std::max(length_, slice.end);
  }

  void mpi(const MpiStep& step) override {
    messages_.write(writer_of(step.thread), step, process_);
  }

  void instant(const Slice& slice) override {
    if (slice.message != nullptr) return;
    begin(slice);
    end(slice);
  }

  void level(const Level& level) override {
    const OTF2_Type type = OTF2_TYPE_DOUBLE;
    OTF2_MetricValue value{};
    value.floating_point = level.value;
    check(OTF2_EvtWriter_Metric(writer_of(level.thread), nullptr, stamp(level.at),
                                refs_[level.track.number], 1, &type, &value));
    length_ = std::max(length_, level.at);
  }

  void close(Nanoseconds origin) {
    // Readers refuse an archive with no location, and each rank needs one.
    for (const Process& process : summary_.processes) {
      const auto id = static_cast<std::size_t>(&process - summary_.processes.data());
      if (first_locations_[id] != OTF2_UNDEFINED_LOCATION ||
          (messages_.empty() && !locations_.empty()))
        continue;
      add_process(process, process_name(summary_, process));
      add_track({0, Track::Type::thread, "main thread", true});
    }
    close_locations();
    check(OTF2_Archive_CloseEvtFiles(archive_.get()));
    // They also complain unless each has a file of definitions, though it be empty.
    check(OTF2_Archive_OpenDefFiles(archive_.get()));
    for (OTF2_LocationRef location = 0; location < locations_.size(); ++location)
      check(OTF2_Archive_CloseDefWriter(
          archive_.get(), checked(OTF2_Archive_GetDefWriter(archive_.get(), location))));
    check(OTF2_Archive_CloseDefFiles(archive_.get()));

    definitions_ = checked(OTF2_Archive_GetGlobalDefWriter(archive_.get()));
    check(OTF2_GlobalDefWriter_WriteClockProperties(definitions_, 1'000'000'000, 0,
                                                    stamp(length_) + 1, stamp(origin)));
    for (const std::string* text : texts_) define_string(*text);
    define_system();
    define_regions_and_metrics();
    messages_.define(definitions_, first_locations_,
                     [this](std::string_view text) { return string(text); });
    check(OTF2_Archive_Close(archive_.release()));
  }

 private:
  struct Group {
    OTF2_StringRef name;
    OTF2_SystemTreeNodeRef host;
    OTF2_LocationGroupRef creator;  ///< of a process's GPUs
  };
  struct Location {
    OTF2_StringRef name;
    bool is_stream;
    OTF2_LocationGroupRef group;
    OTF2_EvtWriter* writer;
    std::uint64_t events;
  };
  struct Region {
    OTF2_StringRef name;
    OTF2_StringRef canonical_name;
    OTF2_StringRef description;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
  };
  using Member = std::pair<OTF2_StringRef, OTF2_StringRef>;  ///< its name and unit

  OTF2_StringRef string(std::string_view bytes) {
    const auto [entry, is_new] =
        strings_.try_emplace(printable(bytes.substr(0, longest_string)), strings_.size());
    if (is_new && definitions_ != nullptr) define_string(entry->first);
    if (is_new && definitions_ == nullptr) texts_.push_back(&entry->first);
    return entry->second;
  }

  void define_string(const std::string& text) {
    check(OTF2_GlobalDefWriter_WriteString(definitions_, strings_.at(text), text.c_str()));
  }

  OTF2_EvtWriter* writer_of(const Track& track) { return locations_[refs_[track.number]].writer; }

  void close_location(Location& location) {
    if (location.writer == nullptr) return;
    check(OTF2_EvtWriter_GetNumberOfEvents(location.writer, &location.events));
    check(OTF2_Archive_CloseEvtWriter(archive_.get(), std::exchange(location.writer, nullptr)));
  }

  void close_locations() {
    for (; closed_count_ < locations_.size(); ++closed_count_)
      close_location(locations_[closed_count_]);
  }

  void define_system() {
    check(OTF2_GlobalDefWriter_WriteSystemTreeNode(
        definitions_, 0, string("machine"), string("machine"), OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    // Definitions must come in the order of their numbers.
    std::map<OTF2_SystemTreeNodeRef, OTF2_StringRef> hosts;
    for (const auto& [name, host] : hosts_) hosts[host] = name;
    for (const auto& [host, name] : hosts)
      check(OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, host, name, string("node"), 0));
    OTF2_LocationGroupRef group_ref = 0;
    for (const Group& group : groups_) {
      const bool is_process = group.creator == OTF2_UNDEFINED_LOCATION_GROUP;
      check(OTF2_GlobalDefWriter_WriteLocationGroup(
          definitions_, group_ref++, group.name,
          is_process ? OTF2_LOCATION_GROUP_TYPE_PROCESS : OTF2_LOCATION_GROUP_TYPE_ACCELERATOR,
          group.host, group.creator));
    }
    OTF2_LocationRef location_ref = 0;
    for (const Location& location : locations_) {
      check(OTF2_GlobalDefWriter_WriteLocation(definitions_, location_ref++, location.name,
                                               location.is_stream
                                                   ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                                                   : OTF2_LOCATION_TYPE_CPU_THREAD,
                                               location.events, location.group));
    }
  }

  void define_regions_and_metrics() {
    const OTF2_StringRef nothing = string("");
    check(OTF2_GlobalDefWriter_WriteAttribute(definitions_, bytes_attribute, string("bytes"),
                                              nothing, OTF2_TYPE_UINT64));
    check(OTF2_GlobalDefWriter_WriteAttribute(definitions_, cut_attribute, string("cut"), nothing,
                                              OTF2_TYPE_STRING));
    check(OTF2_GlobalDefWriter_WriteAttribute(definitions_, flow_attribute, string("flow"), nothing,
                                              OTF2_TYPE_UINT64));
    OTF2_RegionRef region_ref = 0;
    for (const Region& region : regions_) {
      check(OTF2_GlobalDefWriter_WriteRegion(
          definitions_, region_ref++, region.name, region.canonical_name, region.description,
          region.role, region.paradigm, OTF2_REGION_FLAG_NONE, nothing, 0, 0));
    }
    std::vector<Member> metrics(metrics_.size());
    for (const auto& [metric, ref] : metrics_) metrics[ref] = metric;
    for (OTF2_MetricRef ref = 0; ref < metrics.size(); ++ref) {
      check(OTF2_GlobalDefWriter_WriteMetricMember(
          definitions_, ref, metrics[ref].first, nothing, OTF2_METRIC_TYPE_USER,
          OTF2_METRIC_ABSOLUTE_NEXT, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, metrics[ref].second));
      check(OTF2_GlobalDefWriter_WriteMetricClass(
          definitions_, ref, 1, &ref, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU));
    }
  }

  std::unique_ptr<OTF2_Archive, decltype(&OTF2_Archive_Close)> archive_{nullptr,
                                                                        OTF2_Archive_Close};
  std::unique_ptr<OTF2_AttributeList, decltype(&OTF2_AttributeList_Delete)> attributes_{
      checked(OTF2_AttributeList_New()), OTF2_AttributeList_Delete};
  OTF2_GlobalDefWriter* definitions_ = nullptr;  ///< once the events are written

  std::map<std::string, OTF2_StringRef> strings_;
  std::vector<const std::string*> texts_;  ///< that wait to be defined, in order
  std::map<OTF2_StringRef, OTF2_SystemTreeNodeRef> hosts_;
  std::map<Member, OTF2_MetricRef> metrics_;
  std::vector<Group> groups_;
  std::vector<Location> locations_;
  std::vector<Region> regions_;
  std::vector<std::uint32_t> refs_;  ///< for each track, its location or its metric
  std::size_t closed_count_ = 0;
  std::optional<std::size_t> latest_thread_;
  OTF2_LocationGroupRef process_group_ = 0;
  std::string process_name_;
  ProcessId process_ = 0;
  const Summary& summary_;
  std::vector<std::uint64_t> first_locations_;  ///< by process
  Messages messages_;
  Nanoseconds length_{};
};

}  // namespace

void write_otf2(const Job& job) {
  Otf2Writer writer(job.path, job.summary);
  play_timeline(job, writer);
  writer.close(origin_of(job.summary));
}

}  // namespace quern::exports
