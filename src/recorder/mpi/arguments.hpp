// SPDX-License-Identifier: Apache-2.0
// One call's arguments, by their letters in calls.hpp.
#pragma once

#include "interop/mpi_abi.hpp"
#include "recorder/mpi/function.hpp"

namespace quern::recorder::mpi {

using interop::Word;

class Arguments {
 public:
  Arguments(const Function& function, Word* words) : function_(function), words_(words) {}

  [[nodiscard]] const Function& function() const { return function_; }
  [[nodiscard]] bool has(char letter) const { return place(letter) != 0; }

  /// What is stored here is what MPI gets.
  [[nodiscard]] Word& word(char letter) const { return words_[place(letter) - 1]; }
  [[nodiscard]] int integer(char letter) const { return static_cast<int>(word(letter)); }

  template <typename Value>
  [[nodiscard]] Value* pointer(char letter) const {
    return reinterpret_cast<Value*>(word(letter));  // NOLINT(performance-no-int-to-ptr)
  }

  /// One, for a call that takes no such count.
  [[nodiscard]] std::int64_t count(char letter = 'c') const {
    if (!has(letter)) return 1;
    return function_.has_large_counts ? static_cast<std::int64_t>(word(letter)) : integer(letter);
  }

  [[nodiscard]] std::int64_t count_at(char letter, int index) const {
    return function_.has_large_counts ? pointer<std::int64_t>(letter)[index]
                                      : pointer<int>(letter)[index];
  }

 private:
  [[nodiscard]] std::size_t place(char letter) const {
    return function_.places[static_cast<std::size_t>(letter - 'A')];
  }

  const Function& function_;
  Word* words_;
};

}  // namespace quern::recorder::mpi
