// SPDX-License-Identifier: Apache-2.0
#include "model/extent.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace quern::model {

Extent::Descriptor::~Descriptor() { close(number); }

Extent::Extent(int descriptor) : descriptor_(std::make_shared<Descriptor>(descriptor)) {
  struct stat status {};
  if (fstat(descriptor, &status) == 0) size_ = static_cast<std::uint64_t>(status.st_size);
}

Extent Extent::part(std::uint64_t offset, std::uint64_t size) const {
  Extent part = *this;
  part.start_ += offset;
  part.size_ = size;
  return part;
}

std::size_t Extent::read(std::uint64_t offset, char* bytes, std::size_t most) const {
  most = std::min<std::uint64_t>(most, size_ - std::min(offset, size_));
  std::size_t done = 0;
  while (done < most) {
    const ssize_t count =
        pread(descriptor(), bytes + done, most - done, static_cast<off_t>(start_ + offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

}  // namespace quern::model
