// SPDX-License-Identifier: Apache-2.0
// The environment that makes a command load the recorder.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quern::launch {

using Environment = std::map<std::string, std::string, std::less<>>;

Environment current_environment();

/// Empty if the variable is not set.
std::string value_of(const Environment& environment, std::string_view name);

/// A recording option whose variable has a value that it does not take.
struct BadSetting {
  std::string problem;
  std::string fix;
};
std::vector<BadSetting> find_bad_settings(const Environment& environment);

/// The recorder that belongs to this executable. Throws if it is missing.
std::filesystem::path find_recorder();

/// Preloads the recorder and names it to Kokkos. Returns the other Kokkos tool that the environment
/// named, if any. Throws if the loader could not be told the recorder's path.
std::optional<std::string> attach_recorder(Environment& environment,
                                           const std::filesystem::path& recorder);

/// Has Open MPI's mpirun, if the command starts one, pass the recorder's variables and those
/// `added` on to other hosts. Other launchers pass everything on.
void forward_to_other_hosts(Environment& environment, const Environment& added);

}  // namespace quern::launch
