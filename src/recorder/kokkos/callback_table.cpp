// SPDX-License-Identifier: Apache-2.0
#include "recorder/kokkos/callback_table.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string>
#include <utility>

#include "format/affixes.hpp"
#include "recorder/entry.hpp"
#include "recorder/kokkos/shared_callbacks.hpp"
#include "recorder/loader/redirect.hpp"

namespace quern::recorder::kokkos {
namespace {

using loader::Address;

constexpr std::size_t watched_slots = 25;
using Table = std::array<void*, watched_slots>;

// Constant-initialised, as in entry.cpp.
struct Watch {
  std::mutex mutex;
  std::atomic<Table*> table{nullptr};
  Table expected{};
  std::array<bool, callback_count> has_missed{};
  bool has_lost = false;  ///< some events for longer than until a change was noticed
};
Watch watch;

// Only the program itself is never unloaded, so only its table is safe to read at any time.
[[gnu::tls_model("initial-exec")]] thread_local bool glances = false;

__attribute__((no_sanitize("address"))) bool is_table(Address address) {
  for (const Callback& callback : own_callbacks()) {
    if (loader::pointer_to<void*>(address)[callback.slot] != callback.own) return false;
  }
  return true;
}

// The table has no name. Kokkos is linked last and has just written it, so the search goes from the
// end, and past the pages of the program's arrays that have not been touched.
Table* find_table(const loader::Object& kokkos) {
  const auto page_bytes = static_cast<Address>(sysconf(_SC_PAGESIZE));
  for (const loader::Segment& segment : kokkos.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0 ||
        segment.p_memsz < sizeof(Table))
      continue;
    const Address begin = (kokkos.base() + segment.p_vaddr) & ~(page_bytes - 1);
    const Address end = kokkos.base() + segment.p_vaddr + segment.p_memsz - sizeof(Table);
    std::vector<unsigned char> is_resident((end - begin) / page_bytes + 1, 1);
    mincore(loader::pointer_to(begin), end - begin + 1, is_resident.data());
    for (std::size_t page = is_resident.size(); page-- > 0;) {
      const Address first = begin + page * page_bytes;
      for (Address at = first;
           (is_resident[page] & 1U) != 0 && at < first + page_bytes && at <= end; at += sizeof at) {
        if (is_table(at)) return loader::pointer_to<Table>(at);
      }
    }
  }
  return nullptr;
}

void declare_missed(Recording& recording) {
  std::string fields;
  for (std::size_t index = 0; index < callback_count; ++index) {
    const std::string_view events = own_callbacks()[index].events;
    if (watch.has_missed[index] && fields.find(events) == std::string::npos)
      fields.append(fields.empty() ? "" : ", ").append(events);
  }
  const format::Header& header = recording.profile().header();
  const Ticks until_ms = (recording.now() - header.started_at) / (header.ticks_per_second / 1000);
  if (!watch.has_lost) fields.append(1, '\0').append(std::to_string(until_ms + 1));
  recording.profile().declare(format::key::callbacks_taken, fields);
}

// Returns whether the recorder gets the entry's events.
bool share(const Callback& callback, Table& table) {
  void*& entry = table[callback.slot];
  if (callback.is_shared(entry)) return true;
  void* shared = callback.share_with(entry != callback.own ? entry : nullptr);
  if (shared != nullptr) __atomic_store_n(&entry, shared, __ATOMIC_RELEASE);
  return shared != nullptr || entry == callback.own;
}

// `is_prompt` says that no event can have come since the change.
void share_changed_entries(Recording& recording, bool is_prompt) {
  const std::lock_guard lock(watch.mutex);
  Table* table = watch.table;
  if (table == nullptr || *table == watch.expected) return;
  // An empty table is the program's way to pause all tools.
  const bool is_paused = *table == Table{};
  // All are shared or none: a begin and its end exchange an id, and only a shared entry can tell an
  // event that the program's callback causes from one that it passes on.
  const bool is_intact = is_table(loader::address_of(table));
  const auto had_missed = watch.has_missed;
  const bool had_lost = watch.has_lost;
  bool was_late = false;
  for (std::size_t index = 0; index < callback_count; ++index) {
    const Callback& callback = own_callbacks()[index];
    void* const entry = (*table)[callback.slot];
    const bool is_lost = is_paused || !(is_intact || share(callback, *table));
    const bool is_late = !is_prompt && entry != callback.own && !callback.is_shared(entry);
    watch.has_missed[index] = watch.has_missed[index] || is_lost || is_late;
    watch.has_lost = watch.has_lost || is_lost;
    was_late = was_late || is_late;
  }
  watch.expected = *table;
  if ((was_late && !watch.has_lost) || watch.has_missed != had_missed || watch.has_lost != had_lost)
    declare_missed(recording);
}

// Kokkos has a setter for each entry, and these.
constexpr std::string_view in_namespace = "_ZN6Kokkos5Tools12Experimental";
constexpr std::string_view table_setter = "13set_callbacksE25Kokkos_Profiling_EventSet";
constexpr std::array<std::string_view, 2> pausers{"11pause_toolsEv", "12resume_toolsEv"};

struct WholeTable {
  std::array<void*, 275> entries;
};

constexpr std::size_t most_setters = 48;
std::array<std::atomic<void*>, most_setters> setters{};
std::atomic<void*> whole_table_setter{nullptr};
std::atomic<Address> setters_library{0};

template <typename Argument>
void set_and_share(void* setter, Argument argument) {
  const auto look = [](bool is_prompt) {
    const NewEvent event;
    if (watch.table == nullptr) return;
    record([=](Recording& recording, ThreadState& /*thread*/) {
      share_changed_entries(recording, is_prompt);
    });
  };
  look(false);
  reinterpret_cast<void (*)(Argument)>(setter)(argument);
  look(true);
}

template <std::size_t index>
void set_entry(void* callback) {
  set_and_share(setters[index].load(), callback);
}

void set_whole_table(WholeTable table) { set_and_share(whole_table_setter.load(), table); }

template <std::size_t... Index>
std::array<void*, most_setters> list_setters(std::index_sequence<Index...> /*indices*/) {
  return {loader::code_of(&set_entry<Index>)...};
}

bool is_entry_setter(std::string_view name) {
  const std::string_view word = name.substr(name.find_first_not_of("0123456789"));
  return format::starts_with(word, "set_") && word.find("_callbackE") != std::string_view::npos;
}

}  // namespace

void wrap_callback_setters(const loader::Object& library) {
  constexpr const char* known_function = "_ZN6Kokkos5Tools12Experimental11pause_toolsEv";
  if (library.is_program() || library.find(known_function) == nullptr) return;
  // The wrappers serve one Kokkos at a time.
  const auto earlier = loader::object_at(setters_library);
  if (earlier && !earlier->holds(loader::address_of(earlier->find(known_function))) &&
      earlier->find(known_function) != nullptr)
    return;
  if (loader::object_at(loader::address_of(watch.table.load())).value_or(library).begin() ==
      library.begin())
    watch.table = nullptr;  // it was an earlier load's
  setters_library = library.begin();

  const auto wrappers = list_setters(std::make_index_sequence<most_setters>());
  loader::Redirection redirection(library);
  std::size_t used = 0;
  for (const loader::Symbol& symbol : library.symbols()) {
    const char* full_name = library.name_of(symbol);
    std::string_view name = full_name;
    if (!format::starts_with(name, in_namespace)) continue;
    name.remove_prefix(in_namespace.size());
    if (name == table_setter) {
      redirection.add(full_name, loader::code_of(set_whole_table), whole_table_setter);
    } else if (used < most_setters &&
               (is_entry_setter(name) || name == pausers[0] || name == pausers[1])) {
      redirection.add(full_name, wrappers[used], setters[used]);
      ++used;
    }
  }
  redirection.finish();
}

void watch_callbacks(Address in_kokkos) {
  const auto kokkos = loader::object_at(in_kokkos);
  Table* table = kokkos ? find_table(*kokkos) : nullptr;
  const std::lock_guard lock(watch.mutex);
  // Of two instances of Kokkos, the first is watched.
  if (table == nullptr || watch.table != nullptr) return;
  watch.expected = *table;
  watch.table = table;
  glances = kokkos->is_program();
}

void glance_at_callbacks(Recording& recording) {
  const Table* table = glances ? watch.table.load(std::memory_order_relaxed) : nullptr;
  if (table != nullptr && *table != watch.expected) share_changed_entries(recording, false);
}

void stop_watching_callbacks(Recording& recording) {
  if (loader::object_at(loader::address_of(watch.table.load())))
    share_changed_entries(recording, false);
  watch.table = nullptr;
}

}  // namespace quern::recorder::kokkos
