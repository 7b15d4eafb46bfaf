// SPDX-License-Identifier: Apache-2.0
// A stretch of an open file. Copies share the descriptor, and any threads may read at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace quern::model {

class Extent {
 public:
  Extent() = default;

  /// All of a file as it is now. Takes the descriptor over.
  explicit Extent(int descriptor);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] int descriptor() const { return descriptor_ ? descriptor_->number : -1; }

  /// Neither figure is checked.
  [[nodiscard]] Extent part(std::uint64_t offset, std::uint64_t size) const;

  /// Returns how many bytes there were.
  std::size_t read(std::uint64_t offset, char* bytes, std::size_t most) const;

 private:
  struct Descriptor {
    explicit Descriptor(int open) : number(open) {}
    ~Descriptor();
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    int number;
  };

  std::shared_ptr<const Descriptor> descriptor_;
  std::uint64_t start_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace quern::model
