// SPDX-License-Identifier: Apache-2.0
// All that the solver needs of its job: MPI, or a lone process where there is none.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <vector>

namespace sedov {

/// Every rank throws this together, with the same message, so each can end in good order.
struct SharedFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What two ranks send each other. Counts are of doubles.
struct Swap {
  int peer;
  const double* outgoing;
  int outgoing_count;
  double* incoming;
  int incoming_count;
};

class World {
 public:
  World(int& argc, char**& argv);
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  // The rest are collective.

  [[nodiscard]] std::array<double, 2> least(std::array<double, 2> values) const;
  [[nodiscard]] double least(double value) const { return least({value, value}).front(); }
  [[nodiscard]] double greatest(double value) const { return -least(-value); }
  /// Over the ranks on this host that give the same group, which is not negative.
  [[nodiscard]] double sum_on_this_host(double value, int group = 0) const;
  void swap(const std::vector<Swap>& swaps) const;

  /// Runs `work`, which does not communicate. If it throws on any rank, all throw SharedFailure.
  template <typename Work>
  void together(Work work) const {
    std::string failure;
    try {
      work();
    } catch (const std::exception& error) {
      failure = error.what();
    }
    failure = first_of(failure);
    if (!failure.empty()) throw SharedFailure(failure);
  }

  /// For a failure that the other ranks do not know of.
  [[noreturn]] static void abort(int status);

 private:
  /// The text of the lowest rank that has any.
  [[nodiscard]] std::string first_of(std::string text) const;

  int rank_ = 0;
  int size_ = 1;
};

}  // namespace sedov
