// SPDX-License-Identifier: Apache-2.0
#include "launch/ballast.hpp"

#include <cstring>

namespace quern::launch {

void Ballast::shift() {
  void* piece =
      mmap(nullptr, piece_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (piece == MAP_FAILED) return;
  // It must not count in the command's peak, and a huge page would come from elsewhere.
  madvise(piece, piece_bytes, MADV_DONTFORK);
  madvise(piece, piece_bytes, MADV_NOHUGEPAGE);
  std::memset(piece, 1, piece_bytes);
  pieces_[shifts_++ % pieces_.size()].reset(piece);
}

}  // namespace quern::launch
