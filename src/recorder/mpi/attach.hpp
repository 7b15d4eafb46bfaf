// SPDX-License-Identifier: Apache-2.0
// Chooses the MPI whose calls are recorded, and tells of any whose calls cannot be.
//
// An MPI is a library that defines PMPI_Init. A serial stand-in does not, and nor does a tool in
// front of MPI, so both are left alone. The calls that a tool or a Fortran binding passes on are
// seen as they reach MPI itself.
#pragma once

#include "recorder/loader/object.hpp"

namespace quern::recorder {
class Recording;
}

namespace quern::recorder::mpi {

void attach_to(const loader::Object& object);

/// Declares format::key::mpi_unseen if the process runs an MPI that is not wrapped.
void declare_unseen_mpi(Recording& recording);

/// At exit. It tells an MPI program whose Kokkos sent nothing from one that has no Kokkos.
void declare_silent_kokkos(Recording& recording);

}  // namespace quern::recorder::mpi
