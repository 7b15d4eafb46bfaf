// SPDX-License-Identifier: Apache-2.0
// The processes that share one analysis. Each runs the same steps on its own part of the run, and
// between steps they exchange records. Alone, a process is a group of one.
#pragma once

#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace quern::analysis {

class ProcessGroup {
 public:
  virtual ~ProcessGroup() = default;

  [[nodiscard]] virtual std::size_t member() const { return 0; }
  [[nodiscard]] virtual std::size_t size() const { return 1; }

  /// All members call this together, with a buffer for each. Returns what came, end to end in the
  /// order of its senders.
  virtual std::string exchange(const std::vector<std::string_view>& buffers) {
    return std::string(buffers.front());
  }
};

template <typename Record>
class AllToAll {
  static_assert(std::is_trivially_copyable_v<Record>);

 public:
  explicit AllToAll(ProcessGroup& group) : group_(group), outgoing_(group.size()) {}

  void send(std::size_t member, const Record& record) { outgoing_[member].push_back(record); }
  void send_to_all(const Record& record) {
    for (std::vector<Record>& records : outgoing_) records.push_back(record);
  }

  /// All members call this together, once.
  std::vector<Record> receive() {
    if (outgoing_.size() == 1) return std::move(outgoing_.front());
    std::vector<std::string_view> buffers;
    buffers.reserve(outgoing_.size());
    for (const std::vector<Record>& records : outgoing_)
      buffers.emplace_back(reinterpret_cast<const char*>(records.data()),
                           records.size() * sizeof(Record));
    const std::string bytes = group_.exchange(buffers);
    outgoing_.clear();
    std::vector<Record> records(bytes.size() / sizeof(Record));
    bytes.copy(reinterpret_cast<char*>(records.data()), bytes.size());
    return records;
  }

 private:
  ProcessGroup& group_;
  std::vector<std::vector<Record>> outgoing_;
};

template <typename Number>
Number sum_over(ProcessGroup& group, Number own) {
  AllToAll<Number> exchange(group);
  exchange.send_to_all(own);
  Number sum{};
  for (const Number each : exchange.receive()) sum += each;
  return sum;
}

}  // namespace quern::analysis
