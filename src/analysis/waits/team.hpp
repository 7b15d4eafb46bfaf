// SPDX-License-Identifier: Apache-2.0
// The processes that share one analysis. Each runs the same steps on its own part of the run, and
// between steps they exchange mail. Alone, a process is a team of one.
#pragma once

#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace quern::analysis {

class Team {
 public:
  virtual ~Team() = default;

  [[nodiscard]] virtual std::size_t member() const { return 0; }
  [[nodiscard]] virtual std::size_t size() const { return 1; }

  /// All members call this together, with a parcel for each. Returns what came, end to end in the
  /// order of its senders.
  virtual std::string exchange(const std::vector<std::string_view>& parcels) {
    return std::string(parcels.front());
  }
};

template <typename Letter>
class Mail {
  static_assert(std::is_trivially_copyable_v<Letter>);

 public:
  explicit Mail(Team& team) : team_(team), outgoing_(team.size()) {}

  void post(std::size_t member, const Letter& letter) { outgoing_[member].push_back(letter); }
  void post_to_all(const Letter& letter) {
    for (std::vector<Letter>& letters : outgoing_) letters.push_back(letter);
  }

  /// All members call this together, once.
  std::vector<Letter> deliver() {
    if (outgoing_.size() == 1) return std::move(outgoing_.front());
    std::vector<std::string_view> parcels;
    parcels.reserve(outgoing_.size());
    for (const std::vector<Letter>& letters : outgoing_)
      parcels.emplace_back(reinterpret_cast<const char*>(letters.data()),
                           letters.size() * sizeof(Letter));
    const std::string bytes = team_.exchange(parcels);
    outgoing_.clear();
    std::vector<Letter> letters(bytes.size() / sizeof(Letter));
    bytes.copy(reinterpret_cast<char*>(letters.data()), bytes.size());
    return letters;
  }

 private:
  Team& team_;
  std::vector<std::vector<Letter>> outgoing_;
};

template <typename Number>
Number sum_over(Team& team, Number own) {
  Mail<Number> mail(team);
  mail.post_to_all(own);
  Number sum{};
  for (const Number each : mail.deliver()) sum += each;
  return sum;
}

}  // namespace quern::analysis
