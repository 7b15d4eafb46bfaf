// SPDX-License-Identifier: Apache-2.0
#include "recorder/mpi/library.hpp"

#include <algorithm>
#include <atomic>

namespace quern::recorder::mpi {
namespace {

using interop::call_with_words;

std::atomic<std::uint64_t> gone{0};

// MPI may hold locks of its own while it calls these two.
int never_copy(Word /*communicator*/, Word /*key*/, Word /*extra*/, Word /*value*/, Word /*copy*/,
               int* is_copied) {
  *is_copied = 0;
  return 0;
}

int count_as_gone(Word /*communicator*/, Word /*key*/, Word /*value*/, Word /*extra*/) {
  ++gone;
  return 0;
}

}  // namespace

std::optional<Library> Library::of(const loader::Object& library) {
  const auto program = loader::the_program();
  const auto abi = interop::identify_mpi(library.path(), [&](const char* name) {
    void* own = library.find(name);
    void* copy = own != nullptr && program ? program->find(name) : nullptr;
    return copy != nullptr ? copy : own;
  });
  // The newest function that is needed.
  const bool is_fit = abi && library.find("PMPI_Type_size_x") != nullptr;
  return is_fit ? std::optional(Library(library, *abi)) : std::nullopt;
}

Library::Library(const loader::Object& library, const interop::MpiAbi& abi)
    : abi_(abi),
      initialized_(library.find("PMPI_Initialized")),
      finalized_(library.find("PMPI_Finalized")),
      query_thread_(library.find("PMPI_Query_thread")),
      type_size_(library.find("PMPI_Type_size_x")),
      get_elements_(library.find("PMPI_Get_elements_x")),
      set_elements_(library.find("PMPI_Status_set_elements_x")),
      test_cancelled_(library.find("PMPI_Test_cancelled")),
      comm_rank_(library.find("PMPI_Comm_rank")),
      comm_test_inter_(library.find("PMPI_Comm_test_inter")),
      comm_group_(library.find("PMPI_Comm_group")),
      comm_remote_group_(library.find("PMPI_Comm_remote_group")),
      group_size_(library.find("PMPI_Group_size")),
      group_translate_ranks_(library.find("PMPI_Group_translate_ranks")),
      group_free_(library.find("PMPI_Group_free")),
      create_keyval_(library.find("PMPI_Comm_create_keyval")),
      set_attr_(library.find("PMPI_Comm_set_attr")),
      get_attr_(library.find("PMPI_Comm_get_attr")) {}

bool Library::is_running() const { return ask(initialized_) != 0 && ask(finalized_) == 0; }

bool Library::serves_threads_at_once() const {
  constexpr int thread_multiple = 3;
  return ask(query_thread_) >= thread_multiple;
}

std::uint64_t Library::bytes_of(std::int64_t count, Word type) const {
  std::int64_t size = 0;
  // With nothing to send, the type need not be one.
  if (count > 0 && abi_.handle(type) != abi_.null_type) call_with_words(type_size_, type, &size);
  return static_cast<std::uint64_t>(count) *
         static_cast<std::uint64_t>(std::max<std::int64_t>(size, 0));
}

void Library::learn_status() {
  constexpr std::uint64_t bytes = 0x5'1234'5678;
  interop::MpiStatus status{};
  knows_status_ = set_elements_ != nullptr &&
                  call_with_words(set_elements_, &status, abi_.byte_type, bytes) == 0 &&
                  peek_at_bytes(&status) == bytes;
}

std::uint64_t Library::ask_for_bytes(const void* status) const {
  std::int64_t bytes = 0;
  call_with_words(get_elements_, status, abi_.byte_type, &bytes);
  return static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 0));
}

void Library::mark(Word communicator) {
  if (!mark_key_)
    call_with_words(create_keyval_, &never_copy, &count_as_gone, &mark_key_.emplace(), Word{0});
  call_with_words(set_attr_, communicator, *mark_key_, Word{1});
}

bool Library::is_marked(Word communicator) const {
  Word value = 0;
  return mark_key_ && ask(get_attr_, communicator, *mark_key_, &value) != 0;
}

std::uint64_t Library::marks_gone() { return gone.load(std::memory_order_acquire); }

Word Library::group_of(Word communicator) const {
  Word group = 0;
  call_with_words(comm_group_, communicator, &group);
  return group;
}

Word Library::remote_group_of(Word communicator) const {
  Word group = 0;
  call_with_words(comm_remote_group_, communicator, &group);
  return group;
}

int Library::translate(Word group, int rank, Word to_group) const {
  return ask(group_translate_ranks_, group, 1, &rank, to_group);
}

}  // namespace quern::recorder::mpi
