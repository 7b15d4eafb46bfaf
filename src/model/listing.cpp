// SPDX-License-Identifier: Apache-2.0
#include "model/listing.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "format/run.hpp"
#include "model/blocks.hpp"
#include "model/error.hpp"
#include "model/host_file.hpp"

namespace quern::model {
namespace {

/// One stored state of a profile or a trace.
struct Version {
  const File* file = nullptr;
  bool is_in_host_file = false;
  std::pair<int, std::filesystem::file_time_type> freshness;
  decltype(format::HostEntry::start) start{};

  [[nodiscard]] format::Header header() const {
    return copy_of<format::Header>({start.data(), start.size()});
  }
  [[nodiscard]] bool has_header() const { return header().magic == format::magic; }
};

using Versions = std::map<std::string, Version>;

// A merge that was killed leaves a profile twice. And a host copy that the user has put into the
// run is later than the snapshot of the same name.
void offer(Versions& versions, const std::string& name, const Version& version) {
  const auto [known, is_new] = versions.try_emplace(name, version);
  if (!is_new && version.freshness > known->second.freshness) known->second = version;
}

void offer_profile(Versions& versions, const File& file, Listing& listing) {
  Version version{&file, false, {}, {}};
  try {
    file.read(version.start.size()).copy(version.start.data(), version.start.size());
  } catch (const UnreadableFile&) {
    // Whoever reads it says what is wrong.
    listing.has_lost_files = listing.has_lost_files || !file.exists();
  }
  version.freshness.first = version.has_header() ? 3 : -1;
  offer(versions, file.path.filename(), version);
}

void offer_entries(Versions& versions, const File& file) {
  const HostFile host(file);
  std::error_code in_a_pack;
  const std::pair freshness(static_cast<int>(std::min(host.stage(), format::HostStage::merged)),
                            last_write_time(file.path, in_a_pack));
  for (const format::HostEntry& entry : host.entries())
    offer(versions, entry.name(), {&file, true, freshness, entry.start});
}

// Of a process's copies the fullest stays, and of equals the one with the shortest name, since that
// is the original and has the trace.
std::vector<std::string> remove_copies(Versions& versions) {
  const auto worth = [](Versions::const_iterator each) {
    const format::Header header = each->second.header();
    return std::tuple(header.exited_at != 0, header.used_bytes, SIZE_MAX - each->first.size());
  };
  std::map<std::tuple<std::int64_t, std::int32_t, std::int32_t, std::uint32_t>, Versions::iterator>
      best;
  std::vector<std::string> copies;
  for (auto each = versions.begin(); each != versions.end(); ++each) {
    if (!each->second.has_header()) continue;
    const format::Header header = each->second.header();
    const auto [known, is_new] =
        best.try_emplace({header.started_unix_ns, header.pid, header.rank, header.execution}, each);
    if (is_new) continue;
    copies.push_back(worth(each) > worth(known->second) ? std::exchange(known->second, each)->first
                                                        : each->first);
  }
  for (const std::string& name : copies) versions.erase(name);
  return copies;
}

Seconds duration_of(const format::Header& header) {
  const format::Ticks end = std::max(header.exited_at, header.finalised_at);
  if (end == 0 || header.ticks_per_second == 0) return std::chrono::hours(24);
  return Seconds(static_cast<double>(end - std::min(end, header.started_at)) /
                 static_cast<double>(header.ticks_per_second));
}

// Where a launcher started an MPI job, its other processes are no ranks, whatever they inherited.
// Where one rank joins twice, the second time is another job.
void number_jobs(std::vector<std::pair<const Version*, ListedProfile*>> processes) {
  using Launch = std::pair<std::uint32_t, std::uint32_t>;  // an execution and a tag
  std::set<Launch> with_mpi;
  for (const auto& [version, listed] : processes) {
    if (const format::Header header = version->header(); header.joined_mpi != 0)
      with_mpi.emplace(header.execution, header.job_tag);
  }
  std::sort(processes.begin(), processes.end(), [](const auto& a, const auto& b) {
    return std::pair(a.first->header().started_unix_ns, a.second) <
           std::pair(b.first->header().started_unix_ns, b.second);
  });
  std::map<std::pair<Launch, std::int32_t>, std::uint32_t> turns;
  std::map<std::pair<Launch, std::uint32_t>, std::uint32_t> numbers;
  std::map<std::uint32_t, std::uint32_t> job_counts;
  for (const auto& [version, listed] : processes) {
    const format::Header header = version->header();
    const Launch launch(header.execution, header.job_tag);
    if (header.rank < 0 || (header.joined_mpi == 0 && with_mpi.count(launch) != 0)) continue;
    std::uint32_t& turn = turns[{launch, header.rank}];
    if (turn == 0 || (header.joined_mpi != 0 && header.forked_from == 0)) ++turn;
    std::uint32_t& number = numbers[{launch, turn}];
    if (number == 0) number = ++job_counts[header.execution];
    listed->rank = header.rank;
    listed->job = number;
  }
}

}  // namespace

Listing list_processes(const std::vector<File>& files, HostFiles& hosts) {
  Listing listing;
  Versions versions;
  for (const File& file : files) {
    try {
      if (file.path.extension() == format::profile_extension)
        offer_profile(versions, file, listing);
      if (file.path.extension() == format::host_extension) offer_entries(versions, file);
    } catch (const UnreadableFile& error) {
      listing.unreadable.emplace_back(error.what());
      listing.has_lost_files = listing.has_lost_files || !file.exists();
    }
  }
  listing.copies = remove_copies(versions);

  listing.profiles.reserve(versions.size());
  std::vector<std::pair<const Version*, ListedProfile*>> processes;
  for (const auto& [name, version] : versions) {
    if (version.is_in_host_file) hosts.add(name, *version.file);
    if (!format::ends_with(name, format::profile_extension)) continue;
    ListedProfile& listed = listing.profiles.emplace_back();
    listed.path = version.file->beside(name).path;
    if (!version.has_header()) continue;
    listed.duration = duration_of(version.header());
    processes.emplace_back(&version, &listed);
  }
  number_jobs(std::move(processes));
  return listing;
}

}  // namespace quern::model
