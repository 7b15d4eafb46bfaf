// SPDX-License-Identifier: Apache-2.0
#include "doctor/doctor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "doctor/checks.hpp"
#include "format/affixes.hpp"
#include "host/host.hpp"
#include "report/json_parts.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::doctor {
namespace {

constexpr std::array<std::string_view, 3> level_names{"ok", "limit", "problem"};

constexpr std::string_view about_program = "The program";

std::string_view name_of(Level level) { return level_names[static_cast<std::size_t>(level)]; }

// The first word may be a launcher, such as mpirun or env.
std::optional<Executable> find_kokkos_program(const Patient& patient) {
  for (const std::string& word : patient.command) {
    auto path = find_program(word, patient.environment);
    if (!path && &word == &patient.command.front())
      throw std::runtime_error(fmt::format(
          "{} is not a program that can be run. Check its path and its permissions.", word));
    if (!path) path = find_program("./" + word, patient.environment);  // mpirun looks here too
    // quern would pass for a Kokkos program, since it holds the texts that it searches for.
    if (!path || path->filename() == "quern") continue;
    Executable executable = inspect(*path);
    const auto is_missing = [](const Library& library) { return !library.path; };
    if (executable.kokkos ||
        std::any_of(executable.libraries.begin(), executable.libraries.end(), is_missing))
      return executable;
  }
  return std::nullopt;
}

}  // namespace

Diagnosis examine(const Patient& patient) {
  const std::optional<Executable> program = find_kokkos_program(patient);
  Diagnosis diagnosis{
      {"This quern", examine_installation()},
      {fmt::format("This machine ({})", host::host_name()), examine_machine(patient, program)}};
  if (patient.tries_gpu) diagnosis.push_back({"The GPU", examine_gpu(patient, program)});
  if (!patient.command.empty())
    diagnosis.push_back({fmt::format("{} ({})", about_program,
                                     program ? program->path.string() : patient.command.front()),
                         examine_program(patient, program)});
  return diagnosis;
}

std::size_t count_problems(const Diagnosis& diagnosis) {
  std::size_t count = 0;
  for (const Examination& examination : diagnosis) {
    for (const Finding& finding : examination.findings)
      count += finding.level == Level::problem ? 1 : 0;
  }
  return count;
}

void draw(report::Printer& out, const Diagnosis& diagnosis) {
  constexpr std::size_t margin = 9;
  for (const Examination& examination : diagnosis) {
    out.heading(examination.subject);
    for (const Finding& finding : examination.findings) {
      const report::Ink ink =
          finding.level == Level::problem ? report::Ink::warning : report::Ink::plain;
      out.paragraph(fmt::format("{:{}}{}", name_of(finding.level), margin, finding.message), ink,
                    margin);
      if (!finding.fix.empty())
        out.paragraph(fmt::format("{:{}}{}", "  fix:", margin, finding.fix), ink, margin);
    }
  }
  out.gap();
  const std::size_t problems = count_problems(diagnosis);
  const bool saw_program = format::starts_with(diagnosis.back().subject, about_program);
  const bool saw_kokkos = saw_program && diagnosis.back().findings.front().code != "no-kokkos";
  out.line(problems > 0  ? count_text(problems, "problem") + " found."
           : saw_kokkos  ? "No problem found."
           : saw_program ? "No problem found, but no Kokkos program was checked. Is its name right?"
                         : "No problem found. To check a program too: quern doctor -- ./app");
}

void write_json(std::ostream& stream, const Diagnosis& diagnosis) {
  Findings all;
  for (const Examination& examination : diagnosis)
    all.insert(all.end(), examination.findings.begin(), examination.findings.end());
  report::Json object;
  object["schema"] = report::schema;
  object["findings"] = report::array_of(all, [](const Finding& finding) {
    return report::Json{
        {"code", finding.code},
        {"level", name_of(finding.level)},
        {"message", as_utf8(finding.message)},
        {"fix", finding.fix.empty() ? report::Json() : report::Json(as_utf8(finding.fix))}};
  });
  report::write_json(stream, object);
}

}  // namespace quern::doctor
