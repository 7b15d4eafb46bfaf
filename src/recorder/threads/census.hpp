// SPDX-License-Identifier: Apache-2.0
// The threads that this process has, by /proc.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace quern::recorder::threads {

pid_t own_id();

/// It takes no descriptor, so it can be asked often.
std::size_t count();

std::vector<pid_t> list();

/// One of a thread's files, or nothing.
std::string read_file_of(pid_t thread, std::string_view name);

/// Whether the recorder itself started it.
bool is_recorders(pid_t thread);

/// Whether the main thread has ended and left the others running.
bool has_main_ended();

}  // namespace quern::recorder::threads
