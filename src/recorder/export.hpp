// SPDX-License-Identifier: Apache-2.0
// Marks a function of the recorder or of a module that is called from outside its library. Its name
// must also match a pattern of exports.map.
#pragma once

#define QUERN_EXPORT extern "C" __attribute__((visibility("default")))

// For a function that may be called before a sanitizer has started.
#define QUERN_RUNS_EARLY __attribute__((no_sanitize("address", "thread", "undefined")))
