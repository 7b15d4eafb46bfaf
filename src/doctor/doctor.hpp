// SPDX-License-Identifier: Apache-2.0
// Finds out what would keep quern from recording, or make its figures mislead. It reads the user's
// program and never runs it.
#pragma once

#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "launch/environment.hpp"
#include "report/printer.hpp"

namespace quern::doctor {

struct Patient {
  launch::Environment environment;
  std::vector<std::string> command{};  ///< may be empty
  bool tries_gpu = false;              ///< with kernels of quern's own
};

struct Finding {
  enum class Level : std::uint8_t {
    fine,
    limit,    ///< something is not to be had, but what is recorded is right
    problem,  ///< there would be no data, or misleading data
  };
  Level level;
  std::string_view code;
  std::string message;
  std::string fix{};
};
using Findings = std::vector<Finding>;

struct Examination {
  std::string subject;
  Findings findings;
};
using Diagnosis = std::vector<Examination>;

/// Throws if the command's first word is no program.
Diagnosis examine(const Patient& patient);

std::size_t count_problems(const Diagnosis& diagnosis);
void draw(report::Printer& out, const Diagnosis& diagnosis);
void write_json(std::ostream& stream, const Diagnosis& diagnosis);

}  // namespace quern::doctor
