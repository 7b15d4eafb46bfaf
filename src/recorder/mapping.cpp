// SPDX-License-Identifier: Apache-2.0
#include "recorder/mapping.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "host/disk_space.hpp"
#include "recorder/io.hpp"
#include "recorder/spare_descriptor.hpp"

namespace quern::recorder {
namespace {

constexpr std::size_t step_bytes = std::size_t{32} << 10U;
constexpr int read_and_write = PROT_READ | PROT_WRITE;
constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

int allocate(const File& file, std::size_t from, std::size_t to) {
  int error = EINTR;
  while (error == EINTR) {
    error = posix_fallocate(file.number(), static_cast<off_t>(from), static_cast<off_t>(to - from));
  }
  return error;
}

}  // namespace

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, capacity_bytes_);
}

int Mapping::open(const std::string& path, std::size_t capacity_bytes) {
  path_ = path;
  capacity_bytes_ = capacity_bytes;
  if (!path.empty()) return with_spare_descriptor([this] { return map_file(); });
  void* address = mmap(nullptr, capacity_bytes, read_and_write, anonymous, -1, 0);
  if (address == MAP_FAILED) return errno;
  // A huge page would make a small profile cost 2 MiB.
  madvise(address, capacity_bytes, MADV_NOHUGEPAGE);
  data_ = static_cast<char*>(address);
  reserved_bytes_ = capacity_bytes;
  return 0;
}

int Mapping::map_file() {
  const File file(path_, O_RDWR);
  if (file.error() != 0) return file.error();
  struct stat status {};
  if (fstat(file.number(), &status) != 0) return errno;
  flock(file.number(), LOCK_EX | LOCK_NB);  // see host::has_writer
  if (const int error = allocate(file, 0, step_bytes)) return error;
  void* address = mmap(nullptr, capacity_bytes_, read_and_write, MAP_SHARED, file.number(), 0);
  if (address == MAP_FAILED) return errno;
  data_ = static_cast<char*>(address);
  inode_ = status.st_ino;
  reserved_bytes_ = step_bytes;
  return 0;
}

void Mapping::disown() const {
  // If this fails there is nothing else to try.
  [[maybe_unused]] const void* address =
      mmap(data_, capacity_bytes_, read_and_write, MAP_FIXED | anonymous, -1, 0);
}

// Pages may be larger than a step, and the rest of a page that a file ends in is safe to write.
void Mapping::remove_file() {
  const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t kept = (reserved_bytes_ + page_bytes - 1) / page_bytes * page_bytes;
  if (kept >= capacity_bytes_ || mmap(data_ + kept, capacity_bytes_ - kept, read_and_write,
                                      MAP_FIXED | anonymous, -1, 0) != MAP_FAILED)
    reserved_bytes_ = capacity_bytes_;
  unlink(path_.c_str());
}

int Mapping::reserve(std::size_t bytes) {
  if (std::min(bytes, capacity_bytes_) <= reserved_bytes_) return 0;
  const std::size_t wanted = std::max(bytes, reserved_bytes_ + reserved_bytes_ / 8);
  const std::size_t size =
      std::min((wanted + step_bytes - 1) / step_bytes * step_bytes, capacity_bytes_);
  // Each event whose label found no room asks again, and must not pay for system calls.
  const auto now = std::chrono::steady_clock::now();
  if (size >= refused_bytes_ && now < refused_until_) return refusal_;
  const int error = with_spare_descriptor([&] { return grow_file(size); });
  if (error == 0) {
    reserved_bytes_ = size;
  } else if (error != EMFILE && error != ENFILE) {
    refusal_ = error;
    refused_bytes_ = size;
    refused_until_ = now + std::chrono::milliseconds(10);
  }
  return error;
}

int Mapping::grow_file(std::size_t bytes) const {
  const File file(path_, O_RDWR);
  if (file.error() != 0) return file.error();
  struct stat status {};
  if (fstat(file.number(), &status) != 0) return errno;
  // The mapping keeps its inode in use, so another file under this name has another number.
  if (status.st_ino != inode_) return ENOENT;
  if (!host::DiskSpace(path_).allows_profile(bytes)) return ENOSPC;
  return allocate(file, reserved_bytes_, bytes);
}

}  // namespace quern::recorder
