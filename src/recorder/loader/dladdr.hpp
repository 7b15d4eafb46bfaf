// SPDX-License-Identifier: Apache-2.0
// Programs find where their MPI or driver is installed by asking dladdr about one of its functions.
// For a wrapper, they get the answer that they would have got for the function.
#pragma once

#include "recorder/loader/substitute.hpp"

namespace quern::recorder::loader {

Substitute dladdr_substitute();

}  // namespace quern::recorder::loader
