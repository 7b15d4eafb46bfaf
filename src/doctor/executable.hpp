// SPDX-License-Identifier: Apache-2.0
// What a program's files say about it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "launch/environment.hpp"

namespace quern::doctor {

struct Library {
  std::string name;
  /// Without links. Nothing if the loader cannot find it.
  std::optional<std::filesystem::path> path;
};

struct KokkosCore {
  std::filesystem::path file;
  bool loads_tools = false;
  bool has_cuda = false;
};

struct Executable {
  std::filesystem::path path;
  bool is_static = false;
  bool changes_user = false;  ///< set-user-ID or set-group-ID
  bool is_unoptimised = false;
  std::vector<Library> libraries{};
  std::optional<KokkosCore> kokkos{};
};

/// Looks a command's word up as a shell would.
std::optional<std::filesystem::path> find_program(const std::string& word,
                                                  const launch::Environment& environment);

/// Of a script or any other file, only the path is set.
Executable inspect(const std::filesystem::path& path);

}  // namespace quern::doctor
