// SPDX-License-Identifier: Apache-2.0
// The bytes of a collective call: what this rank puts in, or for a broadcast what it holds after.
#pragma once

#include <cstdint>

#include "recorder/mpi/arguments.hpp"
#include "recorder/mpi/communicators.hpp"

namespace quern::recorder::mpi {

/// Looks only at arguments that mean something on this rank: the others may be anything.
std::uint64_t bytes_of_collective(const Arguments& arguments, const Communicator& communicator,
                                  const Library& library);

}  // namespace quern::recorder::mpi
