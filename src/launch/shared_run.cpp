// SPDX-License-Identifier: Apache-2.0
#include "launch/shared_run.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <fstream>
#include <set>
#include <thread>

#include "host/descriptor.hpp"
#include "host/host.hpp"
#include "launch/whole_file.hpp"

namespace quern::launch {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using format::RankRecord;
using format::RankState;

/// Asks less and less often, since thousands may be asking. Returns the last answer.
template <typename Condition>
bool wait_until(std::chrono::steady_clock::duration patience, Condition is_met) {
  const auto end = std::chrono::steady_clock::now() + patience;
  for (std::chrono::nanoseconds pause = 2ms; !is_met();
       pause = std::min(2 * pause, patience / 16)) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

fs::path file_of_host(const fs::path& run, std::string_view extension) {
  return run / host::host_stem().append(extension);
}

// NFS remembers that a name was absent, until its folder is opened and found to have changed. It
// asks the server only if the folder is opened by its own name, and not as ".".
bool look_again_at(const fs::path& folder) {
  std::error_code absent;
  return host::Descriptor(fs::canonical(folder, absent), O_RDONLY | O_DIRECTORY).error() == 0;
}

template <typename Predicate>
std::vector<fs::path> entries_of(const fs::path& folder, const Predicate& is_wanted) {
  std::vector<fs::path> paths;
  look_again_at(folder);
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (is_wanted(entry->path().filename().string())) paths.push_back(entry->path());
  }
  return paths;
}

std::vector<fs::path> files_ending_in(const fs::path& run, std::string_view extension) {
  return entries_of(run,
                    [&](const std::string& name) { return format::ends_with(name, extension); });
}

std::vector<RankRecord> records_in(const fs::path& file) {
  std::vector<RankRecord> records;
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return records;
  std::ifstream stream(file, std::ios::binary);
  for (RankRecord record{}; stream.read(reinterpret_cast<char*>(&record), sizeof record);)
    records.push_back(record);
  return records;
}

// Their names are dates, with a number added if that was taken.
std::vector<fs::path> newest_default_runs() {
  constexpr std::size_t most = 32;
  const std::size_t date_size = host::default_run_name().size();
  std::vector<fs::path> runs = entries_of(".", [&](const std::string& name) {
    return name.size() >= date_size && format::starts_with(name, "quern-2");
  });
  for (fs::path& run : runs) run = run.filename();
  const auto age = [&](const fs::path& run) {
    const std::string_view name = run.native();
    return std::tuple(name.substr(0, date_size), name.size(), name);
  };
  std::sort(runs.begin(), runs.end(),
            [&](const fs::path& a, const fs::path& b) { return age(a) > age(b); });
  runs.resize(std::min(runs.size(), most));
  return runs;
}

/// Held by the one launcher of a job that is making its run.
class MakersLock {
 public:
  // Over NFS, a request that is sent again may fail on its own first success.
  explicit MakersLock(fs::path path) : path_(std::move(path)) {
    const std::string holder = host::unique_stem();
    if (symlink(holder.c_str(), path_.c_str()) != 0 && errno != EEXIST)
      throw std::system_error(errno, std::generic_category());
    std::error_code gone;
    is_held_ = fs::read_symlink(path_, gone) == holder;
  }
  ~MakersLock() {
    if (is_held_) unlink(path_.c_str());
  }
  MakersLock(const MakersLock&) = delete;
  MakersLock& operator=(const MakersLock&) = delete;

  [[nodiscard]] bool is_held() const { return is_held_; }

 private:
  fs::path path_;
  bool is_held_ = false;
};

}  // namespace

SharedRun::SharedRun(const host::JobPlace& place, const std::optional<fs::path>& path, bool replace,
                     const std::vector<std::string>& command)
    : place_(place), job_(host::digest_of_job(place.key)), command_(command) {
  if (path) fs::create_directories(*path);
  const auto has_run = [&] { return find(path) || find_or_make(path, replace); };
  if (!wait_until(10s, has_run)) {
    unlink(lock_in(path).c_str());  // its holder was killed
    if (!wait_until(10s, has_run)) throw std::system_error(ETIMEDOUT, std::generic_category());
  }
  append({RankState::running, 0, 0, 0, 0, 0});
  create_file(file_of_host(path_, format::busy_extension), "");
}

// A script may run several commands in each task. Each rank joins the first run that it has not
// been in. Where runs have no name, it passes over one that was of another program and is over.
SharedRun::Fit SharedRun::consider(const fs::path& run, bool is_named) {
  const RunIdentity identity = look_again_at(run) ? identity_of(run) : RunIdentity{};
  if (identity.job != job_) return Fit::foreign;
  const std::vector<RankRecord> records = records_in(file_of_host(run, format::ranks_extension));
  const auto is_mine = [this](const RankRecord& record) { return record.rank == place_.rank; };
  if (std::any_of(records.begin(), records.end(), is_mine) ||
      (!is_named && identity.program != command_.front() &&
       !fs::exists(run / format::summary_token_name)))
    return Fit::closed;
  path_ = run;
  id_ = identity.id;
  return Fit::open;
}

fs::path SharedRun::lock_in(const std::optional<fs::path>& path) const {
  return path.value_or("") / (".quern-job-" + job_);
}

bool SharedRun::find(const std::optional<fs::path>& path) {
  if (path) {
    look_again_at(fs::absolute(numbered(*path, 2)).parent_path());
    for (int number = 1; look_again_at(numbered(*path, number)); ++number) {
      if (consider(numbered(*path, number), true) == Fit::open) break;
    }
  } else {
    for (const fs::path& run : newest_default_runs()) {
      if (consider(run, false) == Fit::closed) break;
    }
  }
  return !path_.empty();
}

bool SharedRun::find_or_make(const std::optional<fs::path>& path, bool replace) {
  const MakersLock lock(lock_in(path));
  if (lock.is_held() && !find(path)) {
    const RunDirectory made(path, replace, command_, job_);
    path_ = made.path();
    id_ = made.id();
    create_file(path_ / format::summary_token_name, "");
  }
  return lock.is_held();
}

// Appending is atomic among the processes of one host, on any file system.
void SharedRun::append(const format::RankSlot& slot) const {
  const RankRecord record{place_.rank, 0, slot};
  host::Descriptor file(file_of_host(path_, format::ranks_extension),
                        O_WRONLY | O_CREAT | O_APPEND);
  int error = file.write_at(0, {reinterpret_cast<const char*>(&record), sizeof record});
  if (error == 0) error = file.close();
  if (error != 0) throw std::system_error(error, std::generic_category());
}

void SharedRun::save(const std::vector<Execution>& executions) const {
  const Execution& execution = executions.back();
  const Fate fate = execution.fate.value_or(Fate{});
  append({execution.fate ? RankState::ended : RankState::running, execution.pid, fate.exit_status,
          fate.signal, std::chrono::nanoseconds(execution.started.time_since_epoch()).count(),
          execution.wall.count()});
}

void SharedRun::abandon() const try {
  constexpr int not_found_status = 127;  // a shell's
  append({RankState::ended, 0, not_found_status, 0, 0, 0});
  if (is_last_on_host()) unlink(file_of_host(path_, format::busy_extension).c_str());
} catch (const std::system_error&) {
  // The rank then reads as one that was never seen to end.
}

// Of several that end together, only the one whose record came last is.
bool SharedRun::is_last_on_host() const {
  const std::vector<RankRecord> records = records_in(file_of_host(path_, format::ranks_extension));
  std::set<std::uint32_t> running;
  for (const RankRecord& record : records) {
    running.insert(record.rank);
    if (record.slot.state == RankState::ended) running.erase(record.rank);
  }
  return running.empty() && !records.empty() && records.back().rank == place_.rank;
}

bool SharedRun::has_all_ranks() const {
  std::set<std::uint32_t> ranks;
  for (const fs::path& file : files_ending_in(path_, format::ranks_extension)) {
    for (const RankRecord& record : records_in(file)) ranks.insert(record.rank);
  }
  return ranks.size() >= place_.size.value_or(UINT32_MAX);
}

bool SharedRun::finish(Fate fate, const std::function<void()>& tidy) const {
  // Tasks do not all start at once, and a very short one may be over before another has begun.
  const auto rest_of_start = started_ + 300ms - std::chrono::steady_clock::now();
  if (rest_of_start > 0ms && fate.is_success())
    wait_until(rest_of_start, [this] { return !is_last_on_host() || has_all_ranks(); });
  bool is_last = is_last_on_host();
  if (is_last) {
    tidy();
    is_last = is_last_on_host();
  }
  if (is_last) unlink(file_of_host(path_, format::busy_extension).c_str());

  const fs::path token = path_ / format::summary_token_name;
  const auto have_all_finished = [this] {
    return files_ending_in(path_, format::busy_extension).empty();
  };
  // A rank that failed cannot leave it to the others: they may be waiting for it until it is gone,
  // and then the job's launcher kills them.
  if (!fate.is_success()) {
    wait_until(500ms, [&] { return access(token.c_str(), F_OK) != 0 || have_all_finished(); });
  } else if (!is_last || !have_all_finished()) {
    return false;
  }
  return unlink(token.c_str()) == 0;
}

}  // namespace quern::launch
