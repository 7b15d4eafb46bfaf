// SPDX-License-Identifier: Apache-2.0
#include "recorder/mapping.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "recorder/io.hpp"

namespace quern::recorder {
namespace {

constexpr std::size_t step_bytes = std::size_t{32} << 10U;

int allocate(const File& file, std::size_t from, std::size_t to) {
  int error = EINTR;
  while (error == EINTR) {
    error =
        posix_fallocate(file.descriptor(), static_cast<off_t>(from), static_cast<off_t>(to - from));
  }
  return error;
}

}  // namespace

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, capacity_bytes_);
}

int Mapping::open(const std::string& path, std::size_t capacity_bytes) {
  constexpr int access = PROT_READ | PROT_WRITE;
  void* address = nullptr;
  if (path.empty()) {
    address =
        mmap(nullptr, capacity_bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address == MAP_FAILED) return errno;
    // A huge page would make a small profile cost 2 MiB.
    madvise(address, capacity_bytes, MADV_NOHUGEPAGE);
    reserved_bytes_ = capacity_bytes;
  } else {
    const File file(path, O_RDWR);
    if (file.error() != 0) return file.error();
    struct stat status {};
    if (fstat(file.descriptor(), &status) != 0) return errno;
    if (const int error = allocate(file, 0, step_bytes)) return error;
    address = mmap(nullptr, capacity_bytes, access, MAP_SHARED, file.descriptor(), 0);
    if (address == MAP_FAILED) return errno;
    inode_ = status.st_ino;
    reserved_bytes_ = step_bytes;
  }
  path_ = path;
  data_ = static_cast<char*>(address);
  capacity_bytes_ = capacity_bytes;
  return 0;
}

void Mapping::disown() const {
  // If this fails there is nothing else to try.
  [[maybe_unused]] const void* address =
      mmap(data_, capacity_bytes_, PROT_READ | PROT_WRITE,
           MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

int Mapping::reserve(std::size_t bytes) {
  if (bytes <= reserved_bytes_) return 0;
  const File file(path_, O_RDWR);
  if (file.error() != 0) return file.error();
  struct stat status {};
  if (fstat(file.descriptor(), &status) != 0) return errno;
  // The mapping keeps its inode in use, so another file under this name has another number.
  if (status.st_ino != inode_) return ENOENT;

  const std::size_t wanted = std::max(bytes, reserved_bytes_ + reserved_bytes_ / 8);
  const std::size_t size =
      std::min((wanted + step_bytes - 1) / step_bytes * step_bytes, capacity_bytes_);
  if (const int error = allocate(file, reserved_bytes_, size)) return error;
  reserved_bytes_ = size;
  return 0;
}

}  // namespace quern::recorder
