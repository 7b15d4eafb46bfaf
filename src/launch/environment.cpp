// SPDX-License-Identifier: Apache-2.0
#include "launch/environment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "format/build.hpp"
#include "format/run.hpp"
#include "interop/libraries.hpp"
#include "options/options.hpp"

namespace quern::launch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view recorder_name = "libquern.so";

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

// An outer `quern run` may have preloaded another installation's recorder.
std::string without_recorders(std::string_view preloads) {
  std::string others;
  while (!preloads.empty()) {
    const std::string entry(preloads.substr(0, preloads.find_first_of(": ")));
    preloads.remove_prefix(std::min(entry.size() + 1, preloads.size()));
    if (!interop::is_library(entry, "libquern")) others = joined(others, entry);
  }
  return others;
}

// See recorder/threads/module.hpp.
std::optional<std::string_view> thread_module_for(const Environment& environment) {
  const auto value = [&](const char* name) { return value_of(environment, name); };
  if (!value(format::variable::causal).empty() || options::is_on(options::trace_threads, value))
    return "libquern-waits.so";
  return options::is_on(options::sample, value) ? std::optional("libquern-threads.so")
                                                : std::nullopt;
}

// The loader puts the name of each process's processor in the place of $PLATFORM. The folders of
// those names hold what that process can load: see recorder/portability.cmake.
fs::path for_any_platform(const fs::path& recorder) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* platform = reinterpret_cast<const char*>(getauxval(AT_PLATFORM));
  const auto in_folder = [&](const char* name) {
    return recorder.parent_path() / name / recorder.filename();
  };
  return platform != nullptr && access(in_folder(platform).c_str(), R_OK) == 0
             ? in_folder("$PLATFORM")
             : recorder;
}

void preload(Environment& environment, const fs::path& recorder) {
  std::string entry = recorder.string();
  if (entry.find_first_of(":;") != std::string::npos) {
    throw std::runtime_error(
        fmt::format("the recorder cannot be loaded from {}: the loader and Kokkos split paths at "
                    "':' and ';'. Move quern to a folder without them.",
                    entry));
  }
  // LD_PRELOAD is split at spaces too, but the search path is not.
  if (entry.find(' ') != std::string::npos) {
    entry = recorder_name;
    environment["LD_LIBRARY_PATH"] =
        joined(recorder.parent_path(), value_of(environment, "LD_LIBRARY_PATH"));
  }
  if (const auto module = thread_module_for(environment))
    entry = joined(fs::path(entry).replace_filename(*module), entry);
  environment["LD_PRELOAD"] = joined(without_recorders(value_of(environment, "LD_PRELOAD")), entry);
  // AddressSanitizer would refuse to start behind a preloaded library. This one has no allocator.
  environment["ASAN_OPTIONS"] =
      joined(value_of(environment, "ASAN_OPTIONS"), "verify_asan_link_order=0");
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::size_t equals = assignment.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return environment;
}

std::string value_of(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found != environment.end() ? found->second : "";
}

std::vector<BadSetting> find_bad_settings(const Environment& environment) {
  std::vector<BadSetting> bad;
  for (const options::Option* option : options::all) {
    const std::string value = value_of(environment, option->variable);
    if (value.empty() || options::accepts(*option, value)) continue;
    bad.push_back({fmt::format("{}={} is not valid.", option->variable, value),
                   fmt::format("Set it to {}, or unset it.", options::expectation_of(*option))});
  }
  return bad;
}

fs::path find_recorder() {
  fs::path recorder =
      (fs::read_symlink("/proc/self/exe").parent_path() / QUERN_RECORDER_FROM_BIN / recorder_name)
          .lexically_normal();
  if (access(recorder.c_str(), R_OK) != 0) {
    throw std::runtime_error(
        fmt::format("the recorder {} is missing. Install quern again, or move its bin and lib "
                    "folders together.",
                    recorder.string()));
  }
  return recorder;
}

std::optional<std::string> attach_recorder(Environment& environment, const fs::path& recorder) {
  const fs::path for_any_child = for_any_platform(recorder);
  preload(environment, for_any_child);
  std::optional<std::string> displaced;
  for (const char* name : {format::old_kokkos_tools_variable, format::kokkos_tools_variable}) {
    const std::string tool = value_of(environment, name);
    if (!tool.empty() && fs::path(tool).filename() != recorder_name) displaced = tool;
    environment.erase(name);
  }
  // The recorder answers the old name to an old Kokkos: see recorder/kokkos/attach.hpp.
  environment[format::kokkos_tools_variable] = for_any_child.string();
  return displaced;
}

void forward_to_other_hosts(Environment& environment, const Environment& added) {
  const bool needs_search_path =
      value_of(environment, "LD_PRELOAD").find(fmt::format("/{}", recorder_name)) ==
      std::string::npos;
  std::vector<std::string_view> names;
  for (const auto& [name, value] : environment) {
    const bool is_needed = name.rfind("QUERN_", 0) == 0 || name == "LD_PRELOAD" ||
                           name == "ASAN_OPTIONS" || name == format::kokkos_tools_variable ||
                           (name == "LD_LIBRARY_PATH" && needs_search_path);
    if (is_needed || added.count(name) != 0) names.push_back(name);
  }
  const std::string list = fmt::to_string(fmt::join(names, ","));
  // The first is for Open MPI 4, and the second for 5.
  environment[format::variable::forwarded] = list;
  std::string& patterns =
      environment.try_emplace("PMIX_MCA_pmdl_ompi_include_envars", "OMPI_*,OPAL_*").first->second;
  patterns += (patterns.empty() ? "" : ",") + list;

  // After sbatch --export=NONE, or with a list, srun passes on only what this variable names.
  if (const auto exported = environment.find("SLURM_EXPORT_ENV"); exported != environment.end()) {
    std::string& chosen = exported->second;
    const auto begins_with = [&](const char* word) {
      return strncasecmp((chosen + ',').c_str(), word, strlen(word)) == 0;
    };
    if (!chosen.empty() && !begins_with("ALL,"))
      chosen = begins_with("NONE,") ? list : chosen + ',' + list;
  }
}

}  // namespace quern::launch
