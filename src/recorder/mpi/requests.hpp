// SPDX-License-Identifier: Apache-2.0
// The requests that are under way, by handle. The table allocates only to grow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "recorder/mpi/communicators.hpp"
#include "recorder/path_index.hpp"

namespace quern::recorder::mpi {

struct Request {
  enum class Kind : std::uint8_t { other, send, receive, collective };

  Word handle = 0;           ///< no request's is zero
  std::uint64_t serial = 0;  ///< of its latest start, or zero while it is not under way
  Kind kind = Kind::other;
  bool is_persistent = false;
  NodeRef node{};  ///< of the call that started it
  Communicator* communicator = nullptr;
  int peer = 0;  ///< this and the rest are for a persistent send
  int tag = 0;
  std::uint64_t bytes = 0;
};

/// What a thread keeps from before a call until after it.
struct Scratch {
  Communicator* communicator = nullptr;  ///< or window
  std::uint64_t bytes = 0;               ///< that it sends, or puts in
  std::vector<Request> requests;
  std::vector<interop::MpiStatus> statuses;
};

class Requests {
 public:
  [[nodiscard]] Request* find(Word handle) {
    Request& slot = slot_for(handle);
    return slot.handle != 0 ? &slot : nullptr;
  }

  /// There must be none with its handle.
  Request& insert(const Request& request) {
    if (2 * ++count_ > slots_.size()) grow();
    return slot_for(request.handle) = request;
  }

  // Later entries move up, so that no search ever meets a hole before its entry.
  void erase(Request& request) {
    auto hole = static_cast<std::size_t>(&request - slots_.data());
    for (std::size_t next = after(hole); slots_[next].handle != 0; next = after(next)) {
      if (((next - home_of(slots_[next].handle)) & mask()) < ((next - hole) & mask())) continue;
      slots_[hole] = slots_[next];
      hole = next;
    }
    slots_[hole].handle = 0;
    --count_;
  }

 private:
  [[nodiscard]] std::size_t mask() const { return slots_.size() - 1; }
  [[nodiscard]] std::size_t after(std::size_t slot) const { return (slot + 1) & mask(); }
  [[nodiscard]] std::size_t home_of(Word handle) const {
    return handle * 0x9E3779B97F4A7C15U >> 32U & mask();
  }

  Request& slot_for(Word handle) {
    std::size_t slot = home_of(handle);
    while (slots_[slot].handle != 0 && slots_[slot].handle != handle) slot = after(slot);
    return slots_[slot];
  }

  void grow() {
    std::vector<Request> old(2 * slots_.size());
    old.swap(slots_);
    for (const Request& request : old) {
      if (request.handle != 0) slot_for(request.handle) = request;
    }
  }

  std::vector<Request> slots_ = std::vector<Request>(64);
  std::size_t count_ = 0;
};

}  // namespace quern::recorder::mpi
