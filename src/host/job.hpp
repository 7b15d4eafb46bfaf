// SPDX-License-Identifier: Apache-2.0
// A process's place in a parallel job, from what the job's launcher left in its environment.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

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
};

// Slurm is last: ranks that another launcher starts inside an allocation inherit its variables.
inline constexpr std::array<JobLauncher, 7> job_launchers{{
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PALS_RANKID", "PMI_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
}};

inline constexpr std::array job_name_variables{
    job_variable,     "OMPI_MCA_orte_precondition_transports",
    "PMIX_NAMESPACE", "PALS_APID",
    "FLUX_JOB_ID",    "I_MPI_HYDRA_UUID"};

inline std::string start_of_proc_file(std::string_view pid, const char* name) {
  std::string text(4096, '\0');
  const int file =
      open(std::string("/proc/").append(pid).append(name).c_str(), O_RDONLY | O_CLOEXEC);
  const ssize_t bytes = file >= 0 ? read(file, text.data(), text.size()) : 0;
  if (file >= 0) close(file);
  text.resize(bytes > 0 ? static_cast<std::size_t>(bytes) : 0);
  return text;
}

inline std::string_view word_after(std::string_view text, std::string_view lead, char end) {
  const std::size_t at = text.find(lead);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + lead.size());
  return text.substr(0, text.find(end));
}

// MPICH's launcher names no job, but each of its proxies was told where to call back.
inline std::string hydra_address() {
  using namespace std::string_view_literals;
  std::string pid = std::to_string(getppid());
  for (int level = 0; level < 8 && !pid.empty(); ++level) {
    const std::string command = start_of_proc_file(pid, "/cmdline");
    if (const auto address = word_after(command, "--control-port\0"sv, '\0'); !address.empty())
      return std::string(address);
    pid = word_after(start_of_proc_file(pid, "/status"), "PPid:\t", '\n');
  }
  return {};
}

inline std::string job_key() {
  std::string key;
  for (const char* name : job_name_variables) key += format::read_variable(name);
  if (!format::read_variable("MPI_LOCALRANKID").empty()) key += hydra_address();
  if (key.empty() && !format::read_variable("SLURM_STEP_ID").empty()) {
    for (const char* name : {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"})
      key.append(format::read_variable(name)).push_back('.');
  }
  return key;
}

}  // namespace detail

inline std::optional<JobPlace> find_job_place() {
  for (const detail::JobLauncher& launcher : detail::job_launchers) {
    if (const auto rank = options::parse_number(format::read_variable(launcher.rank)))
      return JobPlace{*rank, options::parse_number(format::read_variable(launcher.size)),
                      detail::job_key()};
  }
  return std::nullopt;
}

/// Fit for a file's name. Open MPI's key is a secret of the job's, and must not be stored as it is.
inline std::string digest_of_job(std::string key) {
  key.append(sizeof(std::uint64_t), '\0');
  return std::to_string(format::checksum_of(key.data(), key.size()));
}

/// Whether other processes were started with this one, and can tell that they were.
inline bool has_company(const std::optional<JobPlace>& place) {
  return place && place->size != 1U && !place->key.empty();
}

}  // namespace quern::host
