// SPDX-License-Identifier: Apache-2.0
#include "model/listing.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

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

struct Found {
  format::Header header;
  ListedProfile* listed;
};

// Where a launcher started an MPI job, its other processes are no ranks, whatever they inherited.
// But a snapshot may be of a rank that was about to join.
void settle_ranks(std::vector<Found>& processes) {
  using Launch = std::pair<std::uint32_t, std::uint32_t>;
  std::map<Launch, std::pair<std::uint16_t, std::set<std::int32_t>>> joined;
  for (const auto& [header, listed] : processes) {
    if (header.mpi_ranks == 0) continue;
    auto& [size, ranks] = joined[{header.execution, header.job_tag}];
    size = header.mpi_ranks;
    ranks.insert(header.rank);
  }
  for (auto& [header, listed] : processes) {
    const auto job = joined.find({header.execution, header.job_tag});
    if (header.mpi_ranks != 0 || job == joined.end()) continue;
    auto& [size, ranks] = job->second;
    if (header.exited_at == 0 && ranks.insert(header.rank).second) {
      header.mpi_ranks = size;
    } else {
      header.rank = -1;
    }
  }
}

// Where one rank joins twice, the second time is another job.
void number_jobs(const std::vector<Found>& processes) {
  using Launch = std::tuple<std::uint32_t, std::uint32_t, std::uint16_t>;
  std::map<std::pair<Launch, std::int32_t>, std::uint32_t> turns;
  std::map<std::pair<Launch, std::uint32_t>, std::uint32_t> numbers;
  std::map<std::uint32_t, std::uint32_t> job_counts;
  for (const auto& [header, listed] : processes) {
    if (header.rank < 0) continue;
    const Launch launch(header.execution, header.job_tag, header.mpi_ranks);
    std::uint32_t& turn = turns[{launch, header.rank}];
    if (turn == 0 || (header.mpi_ranks != 0 && header.forked_from == 0)) ++turn;
    std::uint32_t& number = numbers[{launch, turn}];
    if (number == 0) number = ++job_counts[header.execution];
    listed->rank = header.rank;
    listed->job = number;
  }
}

// A rank whose end is not known lasts until the next job begins, or else longer than any other.
void estimate_durations(const std::vector<Found>& processes) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, Seconds> job_starts;
  for (const auto& [header, listed] : processes)
    job_starts.try_emplace({header.execution, listed->job}, Nanoseconds(header.started_unix_ns));
  for (const auto& [header, listed] : processes) {
    if (header.forked_from != 0) continue;
    const format::Ticks end = std::max(header.exited_at, header.finalised_at);
    if (end > header.started_at && header.ticks_per_second != 0) {
      listed->duration = Seconds(static_cast<double>(end - header.started_at) /
                                 static_cast<double>(header.ticks_per_second));
    } else if (const auto next = job_starts.find({header.execution, listed->job + 1});
               next != job_starts.end()) {
      listed->duration = next->second - Seconds(Nanoseconds(header.started_unix_ns));
    } else {
      listed->duration = std::chrono::hours(24 * 365);
    }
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
  std::vector<Found> processes;
  for (const auto& [name, version] : versions) {
    if (version.is_in_host_file) hosts.add(name, *version.file);
    if (!format::ends_with(name, format::profile_extension)) continue;
    ListedProfile& listed = listing.profiles.emplace_back();
    listed.path = version.file->beside(name).path;
    if (version.has_header()) processes.push_back({version.header(), &listed});
  }
  std::sort(processes.begin(), processes.end(), [](const Found& a, const Found& b) {
    return std::pair(a.header.started_unix_ns, a.listed) <
           std::pair(b.header.started_unix_ns, b.listed);
  });
  settle_ranks(processes);
  number_jobs(processes);
  estimate_durations(processes);
  return listing;
}

}  // namespace quern::model
