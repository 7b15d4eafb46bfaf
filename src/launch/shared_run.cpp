// SPDX-License-Identifier: Apache-2.0
#include "launch/shared_run.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <fstream>
#include <thread>

#include "launch/whole_file.hpp"

namespace quern::launch {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using format::RankSlot;
using format::RankState;

constexpr const char* not_made_yet = "(being made)";
constexpr auto patience_for_leader = 20s;

/// Asks less and less often, since thousands may be asking. Returns the last answer.
template <typename Condition>
bool wait_until(std::chrono::milliseconds patience, Condition is_met) {
  const auto end = std::chrono::steady_clock::now() + patience;
  for (auto pause = 2ms; !is_met(); pause = std::min(2 * pause, patience / 16)) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

/// Reads slots in turn. Those beyond the file's end are of absent ranks.
class SlotReader {
 public:
  SlotReader(const fs::path& run, std::uint32_t first)
      : file_(run / format::ranks_name, std::ios::binary) {
    file_.seekg(static_cast<std::streamoff>(first * sizeof(RankSlot)));
  }

  std::optional<RankState> next() {
    RankSlot slot{};
    return file_.read(reinterpret_cast<char*>(&slot), sizeof slot) ? std::optional(slot.state)
                                                                   : std::nullopt;
  }

 private:
  std::ifstream file_;
};

}  // namespace

SharedRun::SharedRun(const host::JobPlace& place, const std::optional<fs::path>& path, bool replace,
                     const std::vector<std::string>& command)
    : place_(place), job_(host::digest_of_job(place.key)) {
  const fs::path folder = path.value_or("");
  if (path) fs::create_directories(folder);
  signpost_ = folder / (".quern-job-" + job_);

  const auto has_joined = [&] {
    std::error_code no_signpost;
    const fs::path name = fs::read_symlink(signpost_, no_signpost);
    path_ = path.value_or(name);
    return (!path_.empty() && has_place_in(path_)) ||
           (no_signpost && try_to_lead(path, replace, command));
  };
  // A signpost that stays useless is of a leader that died, or of the job's command before this
  // one.
  if (!wait_until(patience_for_leader, has_joined)) {
    fs::remove(signpost_);
    if (!wait_until(patience_for_leader, has_joined))
      throw std::system_error(ETIMEDOUT, std::generic_category());
  }
  write_slot({RankState::running, 0, 0, 0, 0, 0});
  if (place_.size && !any_is(RankState::absent)) remove_signpost();
}

// Only one rank may do this. A second would remove the signpost of the job's next command.
void SharedRun::remove_signpost() const {
  if (unlink((path_ / format::signpost_token_name).c_str()) == 0) unlink(signpost_.c_str());
}

bool SharedRun::has_place_in(const fs::path& run) const {
  return job_of_run(run) == job_ &&
         SlotReader(run, place_.rank).next().value_or(RankState::absent) == RankState::absent;
}

bool SharedRun::try_to_lead(const std::optional<fs::path>& path, bool replace,
                            const std::vector<std::string>& command) {
  if (symlink(not_made_yet, signpost_.c_str()) != 0) {
    if (errno == EEXIST) return false;
    throw std::system_error(errno, std::generic_category());
  }
  try {
    path_ = RunDirectory(path, replace, command, job_).path();
    replace_file(path_ / format::summary_token_name, "");
    replace_file(path_ / format::signpost_token_name, "");
    const fs::path finished = signpost_.string().append(format::partial_extension);
    fs::create_symlink(path ? "." : path_, finished);
    fs::rename(finished, signpost_);
  } catch (const std::exception&) {
    unlink(signpost_.c_str());
    throw;
  }
  return true;
}

void SharedRun::write_slot(const RankSlot& slot) const {
  if (place_.rank >= format::max_ranks) return;
  const int file = open((path_ / format::ranks_name).c_str(),
                        O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
  const bool is_written =
      file >= 0 && pwrite(file, &slot, sizeof slot,
                          static_cast<off_t>(place_.rank * sizeof slot)) == sizeof slot;
  const int error = errno;
  if (file >= 0) close(file);
  if (!is_written) throw std::system_error(error, std::generic_category());
}

// Ranks end roughly in order, so a search from the next one on is usually short.
bool SharedRun::any_is(RankState state) const {
  SlotReader later(path_, place_.rank + 1);
  std::uint32_t rank = place_.rank + 1;
  for (auto found = later.next(); found; found = later.next(), ++rank) {
    if (found == state) return true;
  }
  if (state == RankState::absent && rank < place_.size.value_or(UINT32_MAX)) return true;
  SlotReader earlier(path_, 0);
  for (rank = 0; rank < place_.rank; ++rank) {
    if (earlier.next() == state) return true;
  }
  return false;
}

void SharedRun::save(const std::vector<Execution>& executions) const {
  const Execution& execution = executions.back();
  const Fate fate = execution.fate.value_or(Fate{});
  write_slot({execution.fate ? RankState::ended : RankState::running, execution.pid,
              fate.exit_status, fate.signal,
              std::chrono::nanoseconds(execution.started.time_since_epoch()).count(),
              execution.wall.count()});
}

void SharedRun::abandon() const {
  remove_signpost();
  try {
    constexpr int not_found_status = 127;  // a shell's
    write_slot({RankState::ended, 0, not_found_status, 0, 0, 0});
  } catch (const std::system_error&) {
    // The rank then reads as one that was never seen to end.
  }
}

// A rank that failed cannot leave it to the others: they may be waiting for it until it is gone,
// and then the job's launcher kills them.
bool SharedRun::claim_summary(Fate fate) const {
  const fs::path token = path_ / format::summary_token_name;
  const auto is_taken = [&] { return access(token.c_str(), F_OK) != 0; };
  if (fate.is_success()) {
    if (any_is(RankState::running)) return false;
    wait_until(
        2s, [&] { return is_taken() || any_is(RankState::running) || !any_is(RankState::absent); });
    if (any_is(RankState::running)) return false;
  } else {
    wait_until(500ms, [&] { return is_taken() || !any_is(RankState::running); });
  }
  if (unlink(token.c_str()) != 0) return false;
  // If ranks are known to be missing, the signpost stays. One that is only late must find this run,
  // and not that of the job's next command.
  if (!place_.size) remove_signpost();
  return true;
}

}  // namespace quern::launch
