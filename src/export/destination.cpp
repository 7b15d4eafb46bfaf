// SPDX-License-Identifier: Apache-2.0
#include "export/destination.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include "export/output.hpp"
#include "format/run.hpp"

namespace quern::exports {
namespace {

namespace fs = std::filesystem;

// An OTF2 archive is NAME.otf2, NAME.def and a folder NAME.
constexpr std::string_view archive_in_folder = "traces.otf2";
fs::path with_extension(fs::path path, const char* extension) {
  return path.replace_extension(extension);
}

bool holds_only_events(const fs::path& folder) {
  return fs::is_directory(fs::symlink_status(folder)) &&
         std::all_of(fs::directory_iterator(folder), {}, [](const fs::directory_entry& entry) {
           return entry.path().extension() == ".evt" || entry.path().extension() == ".def";
         });
}

// Otherwise a host that dies could leave an empty file in the place of an earlier export. Some file
// systems cannot be asked, and say so by EINVAL.
void write_to_disk(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) close(descriptor);
  if (error != 0 && error != EINVAL) throw std::system_error(error, std::generic_category());
}

}  // namespace

void Destination::refuse(const fs::path& path, std::string_view reason) const {
  throw std::runtime_error(
      fmt::format("{} {}. Name another place with {}.", path.string(), reason, flag_));
}

Destination::Destination(const fs::path& wanted, const Format& format, std::string_view flag)
    : format_(format), flag_(flag), name_(wanted) {
  if (wanted == "-" || descriptor_named(wanted) || fs::is_other(wanted)) {
    if (format.shape != Shape::stream)
      refuse(wanted, fmt::format("is not a file, and {} cannot be written to a pipe", format.name));
    place_ = wanted == "-" ? "/dev/stdout" : wanted;
    return;
  }

  const bool names_folder = format.shape == Shape::archive && wanted.extension() != ".otf2";
  if (names_folder) name_ /= archive_in_folder;
  place_ = fs::weakly_canonical(fs::absolute(name_));
  check_replaceable();
  fs::path folder = place_.parent_path();
  if (names_folder && !fs::exists(folder)) folder = folder.parent_path();
  std::string staging = folder / "quern-partial-export-XXXXXX";
  if (mkdtemp(staging.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  staging_ = staging;
}

void Destination::check_replaceable() const {
  if (fs::is_directory(place_) || !place_.has_filename()) refuse(name_, "is a folder");
  if (format::belongs_to_run(place_.filename().string()) &&
      (place_.filename() != format::manifest_name || fs::exists(place_)))
    refuse(name_, "is a name that a run's own files have");
  if (format_.shape != Shape::archive) return;
  if (const fs::path events = with_extension(place_, "");
      fs::exists(events) && !(fs::exists(place_) && holds_only_events(events)))
    refuse(with_extension(name_, ""), "is in the way of the folder that OTF2 keeps its events in");
  if (fs::exists(with_extension(place_, ".def")) && !fs::exists(place_))
    refuse(with_extension(name_, ".def"),
           "is in the way of the file that OTF2 keeps its definitions in");
}

Destination::~Destination() {
  if (std::error_code ignored; !is_stream()) fs::remove_all(staging_, ignored);
}

fs::path Destination::path_to_write() const {
  return is_stream() ? place_ : staging_ / place_.filename();
}

// An archive is opened by its anchor, so that goes first and comes last.
void Destination::commit() const {
  if (is_stream()) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging_)) {
    if (entry.is_regular_file()) write_to_disk(entry.path());
  }
  if (fs::exists(place_)) fs::permissions(path_to_write(), fs::status(place_).permissions());
  if (format_.shape == Shape::archive) {
    fs::create_directory(place_.parent_path());
    fs::remove(place_);
    fs::remove_all(with_extension(place_, ""));
    for (const char* extension : {"", ".def"})
      fs::rename(with_extension(path_to_write(), extension), with_extension(place_, extension));
  }
  fs::rename(path_to_write(), place_);
}

}  // namespace quern::exports
