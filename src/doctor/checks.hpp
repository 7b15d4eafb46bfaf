// SPDX-License-Identifier: Apache-2.0
// The doctor's examinations. Each has a file of its own.
#pragma once

#include <optional>

#include "doctor/doctor.hpp"
#include "doctor/executable.hpp"

namespace quern::doctor {

using Level = Finding::Level;

Findings examine_installation();

/// `program` is the command's Kokkos program, if it has one.
Findings examine_machine(const Patient& patient, const std::optional<Executable>& program);
Findings examine_program(const Patient& patient, const std::optional<Executable>& program);
Findings examine_gpu(const Patient& patient, const std::optional<Executable>& program);

}  // namespace quern::doctor
