// SPDX-License-Identifier: Apache-2.0
#include "session/export_file.hpp"

#include <fmt/format.h>

#include <iostream>
#include <set>

#include "export/destination.hpp"
#include "export/output.hpp"
#include "launch/child.hpp"
#include "model/pack.hpp"
#include "report/phrases.hpp"
#include "session/complain.hpp"
#include "session/progress.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::session {
namespace {

void announce(const std::filesystem::path& file, const exports::Format& format) {
  const std::string word = report::path_word(file);
  const std::string size = format.shape != exports::Shape::archive
                               ? fmt::format(" ({})", size_text(file_size(file)))
                               : "";
  std::cerr << printable(fmt::format("Wrote {}{}. {}", file.string(), size,
                                     replace_all(format.next_step, "{}", word))) +
                   "\n";
}

}  // namespace

void ExportFile::write(exports::Job job, const exports::Format& format) const try {
  const std::filesystem::path output = path.value_or(fmt::format(
      "{}{}{}{}", job.run->name(), job.choice.empty() ? "" : "-", job.choice, format.suffix));
  // It may be the only copy of its run.
  if (!replaces_packs && !exports::descriptor_named(output) && model::holds_packed_run(output)) {
    throw std::runtime_error(
        fmt::format("{} already holds a packed run. Name another file with -o{}.", output.string(),
                    &format == &exports::pack_format() ? ", or replace it with --force" : ""));
  }
  Progress progress;
  std::set<std::string> warned;
  job.progress = [&](std::string_view pass, double fraction) {
    progress.show(fmt::format("Writing {}", pass), fraction);
  };
  job.warn = [&](const std::string& message) {
    progress.clear();
    if (warned.insert(message).second) complain(message);
  };
  const auto fail = [&](const std::string& reason) {
    Progress::throw_if_interrupted();
    throw std::runtime_error(
        fmt::format("cannot write {}: {}. Name another place with -o.", output.string(), reason));
  };
  try {
    const exports::Destination destination(output, format);
    job.path = destination.path_to_write();
    format.write(job);
    Progress::throw_if_interrupted();
    destination.commit();
    progress.clear();
    if (!quiet && !destination.is_stream()) announce(destination.name(), format);
  } catch (const std::system_error& error) {
    fail(error.code().message());
  } catch (const exports::WriteError& error) {
    fail(error.what());
  }
} catch (const Interrupted& interrupted) {
  launch::end_as({0, interrupted.signal});
}

void check_can_write(const exports::Format& format) {
  if (format.write != nullptr) return;
  throw std::runtime_error(
      fmt::format("this quern cannot write the {} format. Install {} and build quern again.",
                  format.name, format.library));
}

void pass_on_warnings(const analysis::Summary& summary, bool uses_trace) {
  for (const std::string& message : exports::warnings_of_missing_data(summary, uses_trace))
    complain(message);
}

}  // namespace quern::session
