// SPDX-License-Identifier: Apache-2.0
// Errors in reading a run. Each message is for the user: what is wrong, where, and what to do.
#pragma once

#include <stdexcept>

namespace quern::model {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One file is of no use, though the rest of the run may be.
struct UnreadableFile : Error {
  using Error::Error;
};

/// A profile or a manifest whose process has not written it yet, or was killed before it could.
struct BlankFile : UnreadableFile {
  using UnreadableFile::UnreadableFile;
};

}  // namespace quern::model
