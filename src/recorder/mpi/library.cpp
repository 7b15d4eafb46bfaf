// SPDX-License-Identifier: Apache-2.0
#include "recorder/mpi/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <atomic>
#include <string>
#include <vector>

namespace quern::recorder::mpi {
namespace {

using format::call_mpi;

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

const void* base_of(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

// Python loads its MPI for one module only, where a search from here does not reach.
void* find_in_any_library(const char* name) {
  std::vector<std::string> paths;
  const auto list = [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
    if (*object->dlpi_name != '\0')
      static_cast<std::vector<std::string>*>(found)->emplace_back(object->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(list, &paths);
  for (const std::string& path : paths) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
    // The library stays open, since the symbol is kept.
    if (symbol != nullptr && base_of(symbol) != base_of(reinterpret_cast<void*>(&base_of)))
      return symbol;
    if (library != nullptr) dlclose(library);
  }
  return nullptr;
}

}  // namespace

void* find_next(const char* name) {
  void* symbol = dlsym(RTLD_NEXT, name);
  if (symbol == nullptr) symbol = find_in_any_library(name);
  dlerror();
  return symbol;
}

std::optional<Library> Library::find() {
  Dl_info origin{};
  void* init = find_next("PMPI_Init");
  void* library = init != nullptr && dladdr(init, &origin) != 0
                      ? dlopen(origin.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                      : nullptr;
  const auto abi = library != nullptr ? format::identify_mpi(library) : std::nullopt;
  // The newest function that is needed.
  const bool is_fit = abi && dlsym(library, "PMPI_Type_size_x") != nullptr;
  dlerror();
  return is_fit ? std::optional(Library(library, *abi)) : std::nullopt;
}

Library::Library(void* library, const format::MpiAbi& abi)
    : abi_(abi),
      initialized_(dlsym(library, "PMPI_Initialized")),
      finalized_(dlsym(library, "PMPI_Finalized")),
      query_thread_(dlsym(library, "PMPI_Query_thread")),
      type_size_(dlsym(library, "PMPI_Type_size_x")),
      get_elements_(dlsym(library, "PMPI_Get_elements_x")),
      set_elements_(dlsym(library, "PMPI_Status_set_elements_x")),
      test_cancelled_(dlsym(library, "PMPI_Test_cancelled")),
      comm_rank_(dlsym(library, "PMPI_Comm_rank")),
      comm_test_inter_(dlsym(library, "PMPI_Comm_test_inter")),
      comm_group_(dlsym(library, "PMPI_Comm_group")),
      comm_remote_group_(dlsym(library, "PMPI_Comm_remote_group")),
      group_size_(dlsym(library, "PMPI_Group_size")),
      group_translate_ranks_(dlsym(library, "PMPI_Group_translate_ranks")),
      group_free_(dlsym(library, "PMPI_Group_free")),
      create_keyval_(dlsym(library, "PMPI_Comm_create_keyval")),
      set_attr_(dlsym(library, "PMPI_Comm_set_attr")),
      get_attr_(dlsym(library, "PMPI_Comm_get_attr")) {}

bool Library::is_running() const { return ask(initialized_) != 0 && ask(finalized_) == 0; }

bool Library::serves_threads_at_once() const {
  constexpr int thread_multiple = 3;
  return ask(query_thread_) >= thread_multiple;
}

std::uint64_t Library::bytes_of(std::int64_t count, Word type) const {
  std::int64_t size = 0;
  // With nothing to send, the type need not be one.
  if (count > 0 && abi_.handle(type) != abi_.null_type) call_mpi(type_size_, type, &size);
  return static_cast<std::uint64_t>(count) *
         static_cast<std::uint64_t>(std::max<std::int64_t>(size, 0));
}

void Library::learn_status() {
  constexpr std::uint64_t bytes = 0x5'1234'5678;
  format::MpiStatus status{};
  knows_status_ = set_elements_ != nullptr &&
                  call_mpi(set_elements_, &status, abi_.byte_type, bytes) == 0 &&
                  peek_at_bytes(&status) == bytes;
}

std::uint64_t Library::ask_for_bytes(const void* status) const {
  std::int64_t bytes = 0;
  call_mpi(get_elements_, status, abi_.byte_type, &bytes);
  return static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 0));
}

void Library::mark(Word communicator) {
  if (!mark_key_)
    call_mpi(create_keyval_, &never_copy, &count_as_gone, &mark_key_.emplace(), Word{0});
  call_mpi(set_attr_, communicator, *mark_key_, Word{1});
}

bool Library::is_marked(Word communicator) const {
  Word value = 0;
  return mark_key_ && ask(get_attr_, communicator, *mark_key_, &value) != 0;
}

std::uint64_t Library::marks_gone() { return gone.load(std::memory_order_acquire); }

Word Library::group_of(Word communicator) const {
  Word group = 0;
  call_mpi(comm_group_, communicator, &group);
  return group;
}

Word Library::remote_group_of(Word communicator) const {
  Word group = 0;
  call_mpi(comm_remote_group_, communicator, &group);
  return group;
}

int Library::translate(Word group, int rank, Word to_group) const {
  return ask(group_translate_ranks_, group, 1, &rank, to_group);
}

}  // namespace quern::recorder::mpi
