// SPDX-License-Identifier: Apache-2.0
// Prints each function that the recorder wraps, with the letters of its arguments.
#include <cstdio>
#include <string>

#include "recorder/mpi/calls.hpp"

int main() {
  for (const auto& function : quern::recorder::mpi::functions) {
    std::string letters(function.arity, '.');
    for (std::size_t index = 0; index < function.places.size(); ++index) {
      if (const std::size_t place = function.places[index])
        letters[place - 1] = static_cast<char>('A' + index);
    }
    std::printf("%s:%s\n", function.name(), letters.c_str());
  }
}
