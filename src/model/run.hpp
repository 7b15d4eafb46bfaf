// SPDX-License-Identifier: Apache-2.0
// A run directory. Its processes are read one at a time, so a job of any size fits in memory.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/explain_inputs.hpp"
#include "model/host_file.hpp"
#include "model/listing.hpp"
#include "model/manifest.hpp"
#include "model/process.hpp"
#include "model/symbols.hpp"
#include "options/values.hpp"

namespace quern::model {

struct Run : Listing {
  std::filesystem::path path;
  std::optional<Manifest> manifest;
  std::optional<std::string> manifest_damage;
  std::vector<File> rank_files;  ///< that say how each rank ended
  std::optional<std::vector<options::Range<std::uint32_t>>> only_ranks;
  std::optional<std::uint32_t> only_job;
  bool is_one_profile = false;
  std::shared_ptr<const Pack> pack;
  std::shared_ptr<HostFiles> hosts = std::make_shared<HostFiles>();
  std::shared_ptr<Symbols> symbols = std::make_shared<Symbols>();  ///< copies of the run share them
  std::optional<std::string> symbols_damage;
  std::shared_ptr<ExplainInputs> explain_inputs = std::make_shared<ExplainInputs>();  ///< the same
  std::optional<std::string> explain_damage;

  [[nodiscard]] bool includes(std::int32_t rank) const;

  /// Those that `only_ranks` and `only_job` leave, by rank. Throws Error if these name what the run
  /// lacks.
  [[nodiscard]] std::vector<const ListedProfile*> chosen_profiles() const;

  /// Of those, the job whose ranks took the most time. Zero if there is none.
  [[nodiscard]] std::uint32_t main_job() const;

  /// With no folder and no extension, for what is made from it.
  [[nodiscard]] std::string name() const;

  [[nodiscard]] File file(const std::filesystem::path& name) const;

  /// One of `profiles`, as `read_profile` reads it.
  [[nodiscard]] Process read(const std::filesystem::path& profile,
                             std::optional<std::size_t> most_samples = {}) const;
};

/// `path` is a run directory, one profile or a pack. Throws Error if it is none of them.
Run open_run(const std::filesystem::path& path);

/// The run in `folder` that was written last. Throws Error if there is none.
std::filesystem::path newest_run(const std::filesystem::path& folder);

/// The runs in a folder that is not one itself, in the order of their names. Folders that cannot be
/// read are among them. Empty for any other path.
std::vector<std::filesystem::path> runs_in(const std::filesystem::path& folder);

/// Goes through the chosen profiles. Returns what was wrong with the profiles that
/// could not be read. Throws Error if that is all of them, or if one has a newer format.
std::vector<std::string> for_each_process(const Run& run,
                                          const std::function<void(const Process&)>& visit);

}  // namespace quern::model
