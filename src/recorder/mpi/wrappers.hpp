// SPDX-License-Identifier: Apache-2.0
// The functions that the program calls in place of MPI's.
#pragma once

#include "recorder/loader/object.hpp"

namespace quern::recorder::mpi {

/// Sends all calls of `library` to the wrappers, which serve one library at a time. Returns whether
/// the system allowed it.
bool wrap_functions_of(const loader::Object& library);

bool is_wrapped(const loader::Object& library);

}  // namespace quern::recorder::mpi
