// SPDX-License-Identifier: Apache-2.0
#include "export/otf2_errors.hpp"

#include "export/job.hpp"

namespace quern::exports::otf2 {
namespace {

// The library prints its errors, and does not return those of closing a file. This keeps the first.
OTF2_ErrorCode first_error = OTF2_SUCCESS;

OTF2_ErrorCode keep_error(void* /*user*/, const char* /*file*/, std::uint64_t /*line*/,
                          const char* /*function*/, OTF2_ErrorCode code, const char* /*pattern*/,
                          va_list /*arguments*/) {
  if (first_error == OTF2_SUCCESS && code > OTF2_SUCCESS) first_error = code;
  return code;
}

}  // namespace

void catch_errors() { OTF2_Error_RegisterCallback(keep_error, nullptr); }

void check(OTF2_ErrorCode code) {
  if (first_error != OTF2_SUCCESS) code = first_error;
  if (code != OTF2_SUCCESS) throw WriteError(OTF2_Error_GetDescription(code));
}

}  // namespace quern::exports::otf2
