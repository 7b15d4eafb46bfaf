// SPDX-License-Identifier: Apache-2.0
#include "recorder/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>

#include "format/run.hpp"
#include "host/host_copy.hpp"
#include "recorder/io.hpp"
#include "recorder/spare_descriptor.hpp"
#include "recorder/warnings.hpp"

namespace quern::recorder {
namespace {

// Calls `create` on `stem + extension`, then with "-2" and so on between them, while the name is
// taken. Leaves the last name in `path`, and returns an errno or zero.
template <typename Create>
int create_unique(const std::string& stem, std::string_view extension, std::string& path,
                  Create create) {
  int error = EEXIST;
  for (int number = 1; error == EEXIST; ++number) {
    path = number == 1 ? stem : stem + "-" + std::to_string(number);
    path += extension;
    error = create(path);
  }
  return error;
}

int create_file(const std::string& path) {
  return with_spare_descriptor([&] { return File(path, O_WRONLY | O_CREAT | O_EXCL).error(); });
}

int create_directory(const std::string& path) { return mkdir(path.c_str(), 0777) == 0 ? 0 : errno; }

std::string absolute(const std::string& path) {
  std::array<char, PATH_MAX> current{};
  if (path.front() == '/' || getcwd(current.data(), current.size()) == nullptr) return path;
  return current.data() + ("/" + path);
}

int make_run_directory(const Settings& settings, std::string& directory) {
  if (settings.output.empty()) {
    return create_unique(absolute(host::default_run_name()), "", directory, create_directory);
  }
  directory = absolute(settings.output);
  // The launcher has made it. If it is gone, someone wanted it gone.
  if (settings.execution) return 0;
  for (std::size_t slash = directory.find('/', 1); slash != std::string::npos;
       slash = directory.find('/', slash + 1)) {
    create_directory(directory.substr(0, slash));
  }
  const int error = create_directory(directory);
  return error == EEXIST ? 0 : error;
}

format::Storage storage_for(const std::string& directory) {
  return host::needs_snapshots(directory) ? format::Storage::snapshot : format::Storage::mapped;
}

bool map_in_spool(const std::string& spool, const Settings& settings, Destination& destination) {
  const std::string local = spool + destination.path.substr(destination.directory.size());
  if (spool.empty() || create_file(local) != 0) return false;
  if (destination.mapping->open(local, settings.mapping_bytes()) == 0) return true;
  unlink(local.c_str());
  return false;
}

// The launcher's spool is only on its own host. Elsewhere nobody clears away what a killed process
// leaves, so that must not take memory, as it would in /dev/shm.
int map_on_this_host(const Settings& settings, Destination& destination) {
  destination.has_launcher = map_in_spool(settings.spool, settings, destination);
  if (destination.has_launcher) return 0;
  const std::string spool =
      host::make_spool({std::string(format::read_variable("TMPDIR")), "/tmp"});
  if (map_in_spool(spool, settings, destination)) {
    destination.own_spool = spool;
    return 0;
  }
  rmdir(spool.c_str());
  return destination.mapping->open("", settings.mapping_bytes());
}

// A launcher on this host has made the shared spool beside its own. Ranks without one have another.
bool map_in_shared_spool(const Settings& settings, Destination& destination) {
  const auto take = [&](const host::SharedSpool& spool) {
    if (!map_in_spool(spool.path(), settings, destination)) return false;
    destination.shared_spool = spool;
    return true;
  };
  const host::SharedSpool launchers(settings.spool.substr(0, settings.spool.rfind('/')),
                                    destination.directory, settings.run_id);
  destination.has_launcher = !settings.spool.empty() && launchers.exists() && take(launchers);
  const auto make = [&](const std::string& place) {
    const host::SharedSpool spool(place, destination.directory,
                                  settings.run_id + settings.job->key);
    return spool.make() && take(spool);
  };
  return destination.has_launcher ||
         !host::find_spool_place({std::string(format::read_variable("TMPDIR")), "/tmp"}, make)
              .empty();
}

// A rank's profile will move into a host file, so a file in the run cannot keep its name from
// others.
int claim_and_map(const Settings& settings, Destination& destination) {
  const std::string stem =
      destination.directory + "/" +
      (settings.job ? host::unique_stem() : host::host_stem() + "." + std::to_string(getpid()));
  destination.storage = settings.storage ? *settings.storage : storage_for(destination.directory);
  destination.mapping = std::make_unique<Mapping>();
  destination.path = std::string(stem).append(format::profile_extension);
  // Where snapshots may have to pause, each rank needs a first one that leads to its host copy.
  if (destination.storage == format::Storage::snapshot && host::has_company(settings.job) &&
      host::DiskSpace(destination.directory).has_plenty() &&
      map_in_shared_spool(settings, destination))
    return 0;
  if (const int error =
          create_unique(stem, format::profile_extension, destination.path, create_file)) {
    return error;
  }
  const int error = destination.storage == format::Storage::mapped
                        ? destination.mapping->open(destination.path, settings.mapping_bytes())
                        : map_on_this_host(settings, destination);
  if (error != 0) unlink(destination.path.c_str());
  return error;
}

}  // namespace

std::optional<Destination> open_destination(const Settings& settings) {
  Destination destination;
  int error = make_run_directory(settings, destination.directory);
  if (error == 0) error = claim_and_map(settings, destination);
  if (error == 0) return destination;
  warn_cannot_write(destination.directory, error,
                    "nothing is recorded. Name another place with -o or QUERN_OUTPUT");
  return std::nullopt;
}

}  // namespace quern::recorder
