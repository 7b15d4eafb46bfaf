// SPDX-License-Identifier: Apache-2.0
#include "recorder/perf/meter.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <utility>

#include "recorder/clock.hpp"
#include "recorder/io.hpp"
#include "recorder/threads/census.hpp"

namespace quern::recorder::perf {
namespace {

int open_countable(const format::Countable& countable, pid_t thread, int leader) {
  perf_event_attr attributes{};
  attributes.type = countable.is_hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
  attributes.config = countable.config;
  attributes.read_format =
      PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attributes.exclude_kernel = countable.happens_in_kernel ? 0 : 1;
  return open_event(attributes, thread, leader);
}

void explain_once(bool is_hardware, int error, Profile& profile) {
  static std::array<std::atomic<const Profile*>, 2> explained_in{};
  if (error == ESRCH || explained_in[is_hardware ? 1 : 0].exchange(&profile) == &profile) return;
  profile.declare(
      is_hardware ? format::key::no_hardware_counters : format::key::no_software_counters,
      explain_refusal(error));
}

}  // namespace

bool has_hardware_counters() {
  const HarmlessIo harmless;
  const int descriptor = open_countable(format::countables.front(), threads::own_id(), -1);
  return descriptor >= 0 && close(descriptor) == 0;
}

void Meter::Group::open(Profile& profile) {
  const HarmlessIo harmless;
  wants_opening_ = false;
  for (std::size_t index = 0; index < format::countables.size(); ++index) {
    if (format::countables[index].is_hardware != is_hardware_) continue;
    const int descriptor = open_countable(format::countables[index], thread_, leader_);
    if (leader_ < 0 && !adopt_leader(descriptor)) {
      // The program may have descriptors to spare again by its next kernel.
      wants_opening_ = descriptor < 0 && (errno == EMFILE || errno == ENFILE);
      if (!wants_opening_) explain_once(is_hardware_, errno, profile);
      return;
    }
    if (countables_.empty() || members_.emplace_back(descriptor)) countables_.push_back(index);
  }
}

// A group needs one descriptor to be read by. It goes where the program's own seldom reach, and
// leaves a quarter of them above it.
bool Meter::Group::adopt_leader(int descriptor) {
  if (descriptor < 0) return false;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto most = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, 16384));
  leader_ = fcntl(descriptor, F_DUPFD_CLOEXEC, most / 2);
  close(descriptor);
  if (leader_ >= most / 4 * 3) close(std::exchange(leader_, -1));
  errno = EMFILE;
  return leader_ >= 0 && ioctl(leader_, PERF_EVENT_IOC_ID, &leader_id_) == 0;
}

// The program may have closed the descriptor, and opened a file of its own under that number.
bool Meter::Group::is_still_ours() const {
  std::uint64_t id = 0;
  return leader_ >= 0 && ioctl(leader_, PERF_EVENT_IOC_ID, &id) == 0 && id == leader_id_;
}

Meter::Group::~Group() {
  const HarmlessIo harmless;
  if (is_still_ours()) close(leader_);
}

void Meter::Group::read(format::Counts* counts, Profile& profile) {
  if (wants_opening_ && counts == nullptr) open(profile);
  if (wants_opening_ && counts != nullptr) profile.count(format::Anomaly::counters_closed);
  if (leader_ < 0) return;
  Reading now{};
  if (!is_still_ours() || syscall(SYS_read, leader_, &now, sizeof now) <= 0) {
    leader_ = -1;
    return profile.count(format::Anomaly::counters_closed);
  }
  const Reading before = std::exchange(last_, now);
  const std::uint64_t running_ns = now.running_ns - before.running_ns;
  if (counts == nullptr || running_ns == 0) return;
  for (std::size_t member = 0; member < countables_.size(); ++member) {
    // Hardware counters may have been shared with others for part of the time.
    const auto scaled = static_cast<__uint128_t>(now.values[member] - before.values[member]) *
                        (now.enabled_ns - before.enabled_ns) / running_ns;
    std::uint64_t& value = counts->values[countables_[member]];
    store(value, value + static_cast<std::uint64_t>(scaled));
    store(counts->counted, counts->counted | 1U << countables_[member]);
  }
}

void Meter::add_groups(std::list<Group>& groups, pid_t thread) const {
  if (calls_ == Calls::all) groups.emplace_back(thread, false);
  groups.emplace_back(thread, true);
}

void Meter::find_team() {
  if (const std::size_t count = threads::count(); count == std::exchange(thread_count_, count))
    return;
  const std::vector<pid_t> ids = threads::list();
  team_.remove_if(
      [&](const Group& group) { return std::count(ids.begin(), ids.end(), group.thread()) == 0; });
  for (const pid_t id : ids) {
    const auto is_its = [id](const Group& group) { return group.thread() == id; };
    if (!is_its(own_.front()) && std::none_of(team_.begin(), team_.end(), is_its) &&
        !threads::is_recorders(id))
      add_groups(team_, id);
  }
}

void Meter::begin(NodeRef kernel, bool is_of_team) {
  if (open_) return;
  const std::int64_t start_ns = calls_ == Calls::few ? read_nanoseconds(CLOCK_MONOTONIC) : 0;
  if (start_ns < rests_until_ns_) return;
  if (own_.empty()) add_groups(own_, threads::own_id());
  if (is_of_team) {
    find_team();
    for (Group& group : team_) group.read(nullptr, profile_);
  }
  for (Group& group : own_) group.read(nullptr, profile_);
  open_ = kernel;
  is_of_team_ = is_of_team;
  if (calls_ == Calls::all) return;
  // The end takes as long again. Opening the events is slow, but happens once.
  constexpr std::int64_t longest_rest_ns = 200'000'000;
  rests_until_ns_ =
      start_ns + std::min(2000 * (read_nanoseconds(CLOCK_MONOTONIC) - start_ns), longest_rest_ns);
}

void Meter::end() {
  if (!open_ || profile_.at(open_).opened_at != 0) return;
  const NodeRef kernel = std::exchange(open_, {});
  format::Counts*& counts = counts_[kernel.offset];
  if (counts == nullptr) {
    const format::Counts blank{{}, kernel, 0, {}};
    counts = calls_ == Calls::all ? profile_.append(blank, Priority::leaf)
                                  : profile_.append(format::SpotCounts{blank}, Priority::stack);
  }
  std::for_each(own_.rbegin(), own_.rend(), [&](Group& group) { group.read(counts, profile_); });
  if (!is_of_team_) return;
  for (Group& group : team_) group.read(counts, profile_);
}

}  // namespace quern::recorder::perf
