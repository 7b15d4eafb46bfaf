// SPDX-License-Identifier: Apache-2.0
// quern doctor: says what works here, and what would spoil a recording.
#include <unistd.h>

#include <iostream>
#include <memory>

#include "cli/flags.hpp"
#include "doctor/doctor.hpp"
#include "options/options.hpp"

namespace quern::cli {

Command doctor_command() {
  struct Arguments {
    doctor::Patient patient{launch::current_environment()};
    bool json = false;
  };
  const auto shared = std::make_shared<Arguments>();
  doctor::Patient& patient = shared->patient;
  const auto setting = [&](const options::Option& option, std::string help) {
    return Flag{std::string(option.flag), std::string(option.values), std::move(help),
                [&](const std::string& value) { patient.environment[option.variable] = value; }};
  };
  std::vector<Flag> flags{
      setting(options::output, "Where the run would go, if not in this folder"),
      setting(options::cupti, "The libcupti.so that the run would be given"),
      {"--gpu", "", "Also run kernels of known length on the first GPU, and check their times",
       [&](const std::string&) { patient.tries_gpu = true; }},
      json_flag(shared->json),
  };
  return {"doctor",
          "[OPTIONS] [-- COMMAND...]",
          "Check this installation and machine, and a program without running it",
          std::move(flags),
          true,
          [shared](const std::vector<std::string>& program) {
            shared->patient.command = program;
            const doctor::Diagnosis diagnosis = doctor::examine(shared->patient);
            if (shared->json) {
              doctor::write_json(std::cout, diagnosis);
            } else {
              report::Printer out(report::Terminal::behind(STDOUT_FILENO), false);
              doctor::draw(out, diagnosis);
              std::cout << out.text();
            }
            return doctor::count_problems(diagnosis) > 0 ? 1 : 0;
          }};
}

}  // namespace quern::cli
