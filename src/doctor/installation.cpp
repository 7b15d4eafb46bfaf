// SPDX-License-Identifier: Apache-2.0
// The parts that this quern was built with.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "analysis/explain/instruction.hpp"
#include "doctor/checks.hpp"
#include "export/formats.hpp"
#include "model/archive.hpp"
#include "symbols/binary.hpp"

namespace quern::doctor {
namespace {

void check_recorder(Findings& findings) try {
  const std::filesystem::path recorder = launch::find_recorder();
  launch::Environment unused;
  launch::attach_recorder(unused, recorder);
  findings.push_back({Level::fine, "recorder", "The recorder is " + recorder.string()});
  for (const char* module : {"libquern-threads.so", "libquern-waits.so"}) {
    if (!exists(recorder.parent_path() / module))
      findings.push_back(
          {Level::problem, "recorder",
           fmt::format("{} is missing beside it, so samples and experiments would miss threads.",
                       module),
           "Install quern again."});
  }
} catch (const std::runtime_error& error) {
  findings.push_back({Level::problem, "recorder", "Nothing can be recorded.", error.what()});
}

void check_exports(Findings& findings) {
  std::vector<std::string_view> present;
  std::map<std::string_view, std::vector<std::string_view>> lacking;  // by library
  for (const exports::Format& format : exports::formats())
    (format.write != nullptr ? present : lacking[format.library]).push_back(format.name);
  findings.push_back(
      {Level::fine, "exports", fmt::format("Exports: {}", fmt::join(present, ", "))});
  for (const auto& [library, formats] : lacking)
    findings.push_back({Level::limit, "exports",
                        fmt::format("No export to {}.", fmt::join(formats, " or ")),
                        fmt::format("Build quern where {} is installed.", library)});
}

}  // namespace

Findings examine_installation() {
  Findings findings;
  check_recorder(findings);
  findings.push_back(
      symbols::can_name_code()
          ? Finding{Level::fine, "symbols", "Samples get function names and source lines."}
          : Finding{Level::limit, "symbols", "Samples and kernels get no place in the source.",
                    "Build quern where elfutils' libdw and pkg-config are installed."});
#ifdef __x86_64__
  if (!analysis::explain::can_decode())
    findings.push_back({Level::limit, "explain",
                        "--explain cannot decode instructions, so it names no View.",
                        "Build quern where Zydis 4 is installed."});
#else
  findings.push_back(
      {Level::limit, "explain", "--explain decodes only x86-64, so it names no View here."});
#endif
  check_exports(findings);
  if (!model::can_expand(model::ArchiveKind::tar_zstd) ||
      !model::can_expand(model::ArchiveKind::tar_gzip))
    findings.push_back({Level::limit, "pack", "Some packs and compressed archives cannot be read.",
                        "Install a libarchive that was built with zstd and zlib."});
  return findings;
}

}  // namespace quern::doctor
