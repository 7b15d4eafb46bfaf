// SPDX-License-Identifier: Apache-2.0
// Under a centre's default, one process of each job is recorded into a folder that all users share.
//
// A parallel file system is slow to tell the size of each file, so the names in the folder tell
// them. A finished run has an empty file beside it, called RUN.KIB.size. Any other counts as the
// largest that a run can be.
#pragma once

#include <cstddef>
#include <string>

#include "recorder/settings.hpp"

namespace quern::recorder::site {

/// Replaces the settings with the site's, and makes their run. Returns false if this process is not
/// to be recorded, as when the folder is full.
bool claim_run(Settings& settings);

void note_size(const std::string& run, std::size_t profile_bytes);

}  // namespace quern::recorder::site
