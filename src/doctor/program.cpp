// SPDX-License-Identifier: Apache-2.0
// Why a command would give no data, or data that misleads.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "doctor/checks.hpp"
#include "format/affixes.hpp"
#include "format/run.hpp"
#include "interop/libraries.hpp"

namespace quern::doctor {
namespace {

struct Rival {
  std::string_view library;  ///< how its name begins
  std::string_view tool;
};

constexpr std::array rivals{
    Rival{"libscorep", "Score-P"},
    Rival{"libTAU", "TAU"},
    Rival{"libmpiP", "mpiP"},
    Rival{"libhpcrun", "HPCToolkit"},
    Rival{"librocprof-sys", "rocprofiler-systems"},
    Rival{"libomnitrace", "Omnitrace"},
    Rival{"libmpitrace", "Extrae"},
    Rival{"libcoz", "Coz"},
    Rival{"libToolsInjection", "Nsight Systems"},
};

void check_kokkos(Findings& findings, const Executable& program) {
  if (!program.kokkos) return;
  const std::string place =
      program.kokkos->file == program.path ? "the program itself" : program.kokkos->file.string();
  if (program.kokkos->loads_tools) {
    findings.push_back(
        {Level::fine, "kokkos", fmt::format("Its Kokkos can load quern. It is in {}", place)});
  } else {
    findings.push_back(
        {Level::problem, "no-libdl",
         fmt::format("Its Kokkos, in {}, was built without libdl and can load no tool.", place),
         "Build Kokkos with -D Kokkos_ENABLE_LIBDL=ON, or Trilinos with -D TPL_ENABLE_DLlib=ON."});
  }
  if (program.is_unoptimised)
    findings.push_back(
        {Level::problem, "debug-build",
         "It has kernels that were compiled without optimisation, whose times would mislead.",
         "Build with -D CMAKE_BUILD_TYPE=Release or RelWithDebInfo."});
}

void check_linking(Findings& findings, const Executable& program) {
  if (program.is_static)
    findings.push_back({Level::problem, "static-link",
                        "It is linked statically. quern would see no MPI call and take no sample, "
                        "and may not load at all.",
                        "Link it without -static; on a Cray, set CRAYPE_LINK_TYPE=dynamic. Kokkos "
                        "itself may stay static."});
  if (program.changes_user)
    findings.push_back(
        {Level::problem, "set-user-id",
         "It changes its user or group, and the loader preloads nothing into such a program.",
         "Profile a copy without that mode."});
  std::map<std::filesystem::path, std::string> runtimes;
  for (const Library& library : program.libraries) {
    if (!library.path) {
      findings.push_back({Level::problem, "missing-library",
                          fmt::format("It cannot start: {} is not found.", library.name),
                          "Load the modules that it was built with, or set LD_LIBRARY_PATH."});
    } else if (interop::is_openmp_runtime(library.name)) {
      runtimes.try_emplace(*library.path, library.name);
    }
  }
  if (runtimes.size() > 1)
    findings.push_back({Level::problem, "two-openmp-runtimes",
                        fmt::format("It loads {} and {}. Each OpenMP runtime keeps its own "
                                    "threads, and they fight for the cores.",
                                    runtimes.begin()->second, runtimes.rbegin()->second),
                        "Build the program and its libraries with one compiler, or link its BLAS "
                        "without threads."});
}

void check_rivals(Findings& findings, const Patient& patient,
                  const std::optional<Executable>& program) {
  const auto add = [&](Level level, std::string message, std::string fix) {
    findings.push_back({level, "another-tool", std::move(message), std::move(fix)});
  };
  for (const std::string& word : patient.command) {
    const bool sets_tool = format::starts_with(word, "KOKKOS_TOOLS_LIBS=") &&
                           word.find("libquern") == std::string::npos;
    if (sets_tool || format::starts_with(word, "--kokkos-tools-lib"))
      add(Level::problem, fmt::format("{} makes Kokkos load that tool in place of quern.", word),
          "Leave the argument out.");
  }
  for (const char* variable : {format::kokkos_tools_variable, format::old_kokkos_tools_variable}) {
    const std::string tool = launch::value_of(patient.environment, variable);
    if (!tool.empty() && !interop::is_library(tool, "libquern"))
      add(Level::limit,
          fmt::format("{} names {}, which quern run would set aside.", variable, tool),
          "Unset it, or run that tool by itself.");
  }
  if (!launch::value_of(patient.environment, "CUDA_INJECTION64_PATH").empty())
    add(Level::problem,
        "CUDA_INJECTION64_PATH loads another GPU profiler, and CUPTI serves only one.",
        "Unset it, or let that profiler time the GPU, with --forward=nvtx.");

  const std::string preloads = launch::value_of(patient.environment, "LD_PRELOAD");
  for (const Rival& rival : rivals) {
    const auto is_rival = [&](const Library& library) {
      return format::starts_with(library.name, rival.library);
    };
    const bool is_preloaded = preloads.find(rival.library) != std::string::npos;
    if (is_preloaded ||
        (program && std::any_of(program->libraries.begin(), program->libraries.end(), is_rival)))
      add(Level::problem,
          fmt::format("{} is {} too. Its cost would count as the program's, and it may take events "
                      "from quern.",
                      rival.tool, is_preloaded ? "preloaded" : "linked in"),
          is_preloaded ? "Take it out of LD_PRELOAD, or unload its module."
                       : "Profile a build without it.");
  }
}

}  // namespace

Findings examine_program(const Patient& patient, const std::optional<Executable>& program) {
  Findings findings;
  if (program) {
    check_kokkos(findings, *program);
    check_linking(findings, *program);
  } else {
    findings.push_back({Level::limit, "no-kokkos",
                        "No program in this command holds Kokkos or links it. A script may start "
                        "one that does, or Python may load it.",
                        "Name that program itself. If there is none, quern run --sample-from=start "
                        "still samples."});
  }
  check_rivals(findings, patient, program);
  return findings;
}

}  // namespace quern::doctor
