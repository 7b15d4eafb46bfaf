// SPDX-License-Identifier: Apache-2.0
// A process's place in a parallel job, from what the job's launcher left in its environment. That
// is only a hint: in a process that calls MPI_Init, MPI has the last word.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/run.hpp"
#include "format/seal.hpp"
#include "options/values.hpp"

namespace quern::host {

struct JobPlace {
  std::uint32_t rank = 0;
  std::optional<std::uint32_t> size;
  std::string key;  ///< the same in all ranks of a job and in no other; empty if none is to be had
};

/// Lets a launcher that quern does not know name its job.
inline constexpr const char* job_variable = "QUERN_JOB";

namespace detail {

struct JobLauncher {
  const char* rank;
  const char* size;
  const char* other;  ///< one more that it sets, to tell it from an outer job of the same size
};

// Where a process has the variables of several and its ancestors cannot tell, the first one holds.
inline constexpr std::array<JobLauncher, 7> job_launchers{{
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", job_variable},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID"},
    {"PALS_RANKID", "PMI_SIZE", "PALS_APID"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_NAMESPACE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_ID"},
}};
inline constexpr const JobLauncher& slurm = job_launchers.back();

inline constexpr std::array job_name_variables{"OMPI_MCA_orte_precondition_transports",
                                               "PMIX_NAMESPACE", "PALS_APID", "FLUX_JOB_ID",
                                               "I_MPI_HYDRA_UUID"};

inline std::string proc_file(const std::string& pid, const char* name) {
  std::string text;
  const int file = open(("/proc/" + pid + name).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return text;
  std::string piece(4096, '\0');
  for (ssize_t bytes = 0; (bytes = read(file, piece.data(), piece.size())) > 0;)
    text.append(piece, 0, static_cast<std::size_t>(bytes));
  close(file);
  return text;
}

inline std::string_view word_after(std::string_view text, std::string_view lead, char end) {
  const std::size_t at = text.find(lead);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + lead.size());
  return text.substr(0, text.find(end));
}

/// Calls `is_wanted` with the pid of each ancestor, from the parent on, until it returns true.
template <typename Predicate>
bool any_ancestor(Predicate is_wanted) {
  std::string pid = std::to_string(getppid());
  for (int level = 0; level < 16 && !pid.empty() && pid != "0"; ++level) {
    if (is_wanted(pid)) return true;
    pid = word_after(proc_file(pid, "/status"), "PPid:\t", '\n');
  }
  return false;
}

inline bool is_slurm_daemon(const std::string& pid) {
  return proc_file(pid, "/comm") == "slurmstepd\n";
}

// A process inherits the variables of every job around it. Its own launcher set the ones that its
// nearest ancestors lack.
inline const JobLauncher* nearest_launcher() {
  std::vector<const JobLauncher*> candidates;
  for (const JobLauncher& launcher : job_launchers) {
    if (options::parse_number(format::read_variable(launcher.rank)))
      candidates.push_back(&launcher);
  }
  if (candidates.empty()) return nullptr;
  const JobLauncher* nearest = candidates.front();
  if (candidates.size() == 1) return nearest;
  any_ancestor([&](const std::string& pid) {
    if (candidates.back() == &slurm && is_slurm_daemon(pid)) {
      nearest = &slurm;
      return true;
    }
    const std::string inherited = '\0' + proc_file(pid, "/environ");
    const auto is_new = [&](const char* name) {
      return word_after(inherited, '\0' + std::string(name) + '=', '\0') !=
             format::read_variable(name);
    };
    const auto found = std::find_if(candidates.begin(), candidates.end(), [&](const auto* each) {
      return is_new(each->rank) || is_new(each->size) || is_new(each->other);
    });
    if (found != candidates.end()) nearest = *found;
    return found != candidates.end();
  });
  return nearest;
}

// A batch script has no step. Slurm's own steps, such as the shell of salloc, have numbers that
// are too long to parse.
inline bool is_in_slurm_step() {
  return options::parse_number(format::read_variable("SLURM_STEP_ID")).has_value();
}

// The shell of `srun --pty bash` is task 0, but a command that is typed there is no task. The tasks
// of a later srun inherit the variable, so the terminal decides: such a shell has one, and gives
// each command a process group of its own.
inline bool is_typed_in_slurm_shell() {
  if (format::read_variable("SLURM_PTY_PORT").empty() || format::read_variable(slurm.rank) != "0")
    return false;
  const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (terminal >= 0) close(terminal);
  return (terminal >= 0 && getpgrp() != getsid(0)) || !any_ancestor(is_slurm_daemon);
}

// MPICH's launcher names no job, but each of its proxies was told where to call back.
inline std::string hydra_address() {
  using namespace std::string_view_literals;
  std::string address;
  any_ancestor([&](const std::string& pid) {
    address = word_after(proc_file(pid, "/cmdline"), "--control-port\0"sv, '\0');
    return !address.empty();
  });
  return address;
}

inline std::string job_key(const JobLauncher& launcher) {
  std::string key(format::read_variable(job_variable));
  if (&launcher != &slurm) {
    for (const char* name : job_name_variables) key += format::read_variable(name);
    if (!format::read_variable("MPI_LOCALRANKID").empty()) key += hydra_address();
  }
  if (key.empty() && is_in_slurm_step()) {
    for (const char* name : {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"})
      key.append(format::read_variable(name)).push_back('.');
  }
  return key;
}

}  // namespace detail

inline std::optional<JobPlace> find_job_place() {
  const detail::JobLauncher* launcher = detail::nearest_launcher();
  if (launcher == nullptr || (launcher == &detail::slurm &&
                              (!detail::is_in_slurm_step() || detail::is_typed_in_slurm_shell())))
    return std::nullopt;
  return JobPlace{options::parse_number(format::read_variable(launcher->rank)).value_or(0),
                  options::parse_number(format::read_variable(launcher->size)),
                  detail::job_key(*launcher)};
}

inline std::uint64_t checksum_of_text(std::string text) {
  text.append(sizeof(std::uint64_t), '\0');
  return format::checksum_of(text.data(), text.size());
}

/// Fit for a file's name. Open MPI's key is a secret of the job's, and must not be stored as it is.
inline std::string digest_of_job(const std::string& key) {
  return std::to_string(checksum_of_text(key));
}

/// For format::Header. Never zero.
inline std::uint32_t tag_of_job(const std::string& key) {
  return std::max(static_cast<std::uint32_t>(checksum_of_text(key)), 1U);
}

/// Whether other processes were started with this one, and can tell that they were.
inline bool has_company(const std::optional<JobPlace>& place) {
  return place && place->size != 1U && !place->key.empty();
}

}  // namespace quern::host
