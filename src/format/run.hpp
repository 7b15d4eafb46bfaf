// SPDX-License-Identifier: Apache-2.0
// The names within a run directory, and the variables through which a process learns its place
// in a run.
#pragma once

#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <string_view>

#include "format/affixes.hpp"

namespace quern::format {

/// Of the manifest and of host files. A profile has a version of its own.
inline constexpr std::uint32_t run_version = 2;

/// A run that the user did not name is called this, with "-2" and so on added if that is taken.
inline constexpr const char* run_name_pattern = "quern-%Y%m%d-%H%M%S";

/// What the launcher saw. A run recorded without the launcher has none.
inline constexpr std::string_view manifest_name = "run.json";

/// In a job with a launcher for each rank, each host has a file to which its launchers append
/// RankRecords. The last one for a rank holds.
inline constexpr std::string_view ranks_extension = ".qranks";

/// Format 1 has this in their place: a RankSlot for each rank, in their order.
inline constexpr std::string_view slots_name = "ranks.qslots";

/// In such a job, a host has an empty file of this kind until its launchers have finished.
inline constexpr std::string_view busy_extension = ".qbusy";

/// In such a job, whoever removes this file prints the summary.
inline constexpr std::string_view summary_token_name = "summary.qtoken";
inline constexpr std::string_view token_extension = ".qtoken";

/// The names of the addresses in call stacks.
inline constexpr std::string_view symbols_name = "symbols.qsym";

/// For --explain: the hot code, and the host's bandwidth.
inline constexpr std::string_view explain_name = "explain.qexp";

/// While `quern causal` runs: see plan.hpp.
inline constexpr std::string_view plan_name = "causal.qplan";

/// Later ranks are recorded, but have no slot and are never counted as missing.
inline constexpr std::uint32_t max_ranks = std::uint32_t{1} << 21U;

enum class RankState : std::uint32_t { absent, running, ended };

struct RankSlot {
  RankState state;
  std::int32_t pid;
  std::int32_t exit_status;
  std::int32_t signal;
  std::int64_t started_monotonic_ns;
  std::int64_t wall_ns;
};

struct RankRecord {
  std::uint32_t rank;
  std::uint32_t unused;
  RankSlot slot;
};
static_assert(sizeof(RankSlot) == 32 && sizeof(RankRecord) == 40,
              "stored runs depend on these layouts");

/// See host_file.hpp.
inline constexpr std::string_view host_extension = ".qhost";

inline constexpr std::string_view profile_extension = ".qprof";

/// In place of a profile's extension, for the full chunks of that process's trace.
inline constexpr std::string_view trace_extension = ".qtrace";

/// Added to a file's name while it is written; a rename then puts it in place.
inline constexpr std::string_view partial_extension = ".part";

constexpr bool belongs_to_run(std::string_view file_name) {
  // A Mac keeps a file's attributes beside it, under its name with this in front.
  if (starts_with(file_name, "._")) return false;
  if (ends_with(file_name, partial_extension)) file_name.remove_suffix(partial_extension.size());
  for (const std::string_view extension : {profile_extension, trace_extension, host_extension,
                                           ranks_extension, busy_extension, token_extension}) {
    if (ends_with(file_name, extension)) return true;
  }
  return file_name == manifest_name || file_name == slots_name || file_name == symbols_name ||
         file_name == explain_name || file_name == plan_name;
}

/// Whether an entry of an environment is that of this variable.
inline bool assigns(const char* entry, std::string_view name) {
  return std::strncmp(entry, name.data(), name.size()) == 0 && entry[name.size()] == '=';
}

/// As getenv. A library may replace that with one which crashes until its constructor has run.
inline char* find_variable(std::string_view name) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (assigns(*entry, name)) return *entry + name.size() + 1;
  }
  return nullptr;
}

/// The value of an environment variable. Empty if it is not set.
inline std::string_view read_variable(const char* name) {
  const char* value = find_variable(name);
  return value != nullptr ? value : "";
}

/// Set by the launcher, for the recorder.
namespace variable {
inline constexpr const char* execution = "QUERN_EXECUTION";  ///< also says that there is a launcher
inline constexpr const char* spool = "QUERN_SPOOL";    ///< node-local folder for snapshot storage
inline constexpr const char* run_id = "QUERN_RUN_ID";  ///< no other run has it
inline constexpr const char* causal = "QUERN_CAUSAL";  ///< look for a plan
inline constexpr const char* forwarded = "OMPI_QUERN_FORWARDED";  ///< see mpi/other_hosts.hpp

// Set by a centre, except the last: see recorder/site.hpp.
inline constexpr const char* site_folder = "QUERN_SITE_DIR";
inline constexpr const char* site_mib = "QUERN_SITE_MIB";
inline constexpr const char* site = "QUERN_SITE";
}  // namespace variable

/// Kokkos reads the first from 3.7 on, and the second before that.
inline constexpr const char* kokkos_tools_variable = "KOKKOS_TOOLS_LIBS";
inline constexpr const char* old_kokkos_tools_variable = "KOKKOS_PROFILE_LIBRARY";

}  // namespace quern::format
