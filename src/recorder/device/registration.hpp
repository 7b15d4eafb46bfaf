// SPDX-License-Identifier: Apache-2.0
// Puts a module on the list of clients that a vendor's runtime reads as it starts, which is before
// Kokkos loads its tools.
//
// The variable is never really set. The vendor's libraries abort a program if it is set and they
// miss a file, and every child on every host would inherit it. The recorder answers their getenv
// instead, and only once the module has loaded all that they will need.
#pragma once

namespace quern::recorder::device {

/// What getenv is to return for `name`, or null for the usual answer.
const char* answer_tracer(const char* name);

}  // namespace quern::recorder::device
