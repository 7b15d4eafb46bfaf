// SPDX-License-Identifier: Apache-2.0
// Has the mpirun of Open MPI 4 pass the recorder's variables on to other hosts.
//
// Each of its own ways to name such variables shuts out another that the user may need. But it
// always passes on those that begin with OMPI_. So the launcher lists the others in one of those,
// and when mpirun copies that one, the recorder copies the rest.
#pragma once

#include "recorder/loader/object.hpp"

namespace quern::recorder::mpi {

void forward_variables_from(const loader::Object& library);

}  // namespace quern::recorder::mpi
