// SPDX-License-Identifier: Apache-2.0
// The MPI that the program has loaded. The recorder only asks it questions, and none that needs
// another rank to answer.
#pragma once

#include <cstdint>
#include <optional>

#include "interop/mpi_abi.hpp"
#include "recorder/loader/object.hpp"

namespace quern::recorder::mpi {

using interop::Word;

/// What arrived, by a status.
struct Envelope {
  int source;  ///< negative if nothing did
  int tag;
  std::uint64_t bytes;
};

class Library {
 public:
  /// Returns nothing if the MPI is of no known family. It need not be running.
  static std::optional<Library> of(const loader::Object& library);

  [[nodiscard]] const interop::MpiAbi& abi() const { return abi_; }
  [[nodiscard]] bool is_running() const;

  /// For a running MPI, before any status is read.
  void learn_status();
  [[nodiscard]] bool serves_threads_at_once() const;

  /// A bad handle would end the program.
  [[nodiscard]] std::uint64_t bytes_of(std::int64_t count, Word type) const;
  [[nodiscard]] Envelope envelope_of(const void* status) const {
    const auto* fields =
        reinterpret_cast<const int*>(static_cast<const char*>(status) + abi_.source_in_status);
    if (fields[0] < 0) return {-1, 0, 0};
    return {fields[0], fields[1], knows_status_ ? peek_at_bytes(status) : ask_for_bytes(status)};
  }
  [[nodiscard]] bool was_cancelled(const void* status) const {
    return ask(test_cancelled_, status) != 0;
  }
  [[nodiscard]] bool joins_two_groups(Word communicator) const {
    return ask(comm_test_inter_, communicator) != 0;
  }
  [[nodiscard]] int rank_in(Word communicator) const { return ask(comm_rank_, communicator); }

  /// A mark is an attribute of the recorder's own, and goes when its communicator does, in sight or
  /// not. `marks_gone` counts those that have.
  void mark(Word communicator);
  [[nodiscard]] bool is_marked(Word communicator) const;
  [[nodiscard]] static std::uint64_t marks_gone();

  /// Each group must be freed.
  [[nodiscard]] Word group_of(Word communicator) const;
  [[nodiscard]] Word remote_group_of(Word communicator) const;
  void free_group(Word group) const { interop::call_with_words(group_free_, &group); }
  [[nodiscard]] int size_of(Word group) const { return ask(group_size_, group); }

  /// Negative for a process of another job.
  [[nodiscard]] int translate(Word group, int rank, Word to_group) const;

 private:
  Library(const loader::Object& library, const interop::MpiAbi& abi);

  // Asking MPI would delay the program's answer to the message. The count's place in a status is
  // private to each family, so `learn_status` checks it.
  [[nodiscard]] std::uint64_t peek_at_bytes(const void* status) const {
    std::array<std::uint32_t, 2> halves{};
    const bool is_mpich = abi_.is_mpich();
    std::memcpy(halves.data(), static_cast<const char*>(status) + (is_mpich ? 0 : 16),
                sizeof halves);
    return halves[0] | std::uint64_t{is_mpich ? halves[1] >> 1U : halves[1]} << 32U;
  }
  [[nodiscard]] std::uint64_t ask_for_bytes(const void* status) const;

  template <typename... Arguments>
  static int ask(void* function, Arguments... arguments) {
    int answer = 0;
    interop::call_with_words(function, arguments..., &answer);
    return answer;
  }

  interop::MpiAbi abi_;
  bool knows_status_ = false;
  void* initialized_;
  void* finalized_;
  void* query_thread_;
  void* type_size_;
  void* get_elements_;
  void* set_elements_;
  void* test_cancelled_;
  void* comm_rank_;
  void* comm_test_inter_;
  void* comm_group_;
  void* comm_remote_group_;
  void* group_size_;
  void* group_translate_ranks_;
  void* group_free_;
  void* create_keyval_;
  void* set_attr_;
  void* get_attr_;
  std::optional<int> mark_key_;
};

}  // namespace quern::recorder::mpi
