// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/tracer_clients.hpp"

#include <array>
#include <atomic>
#include <utility>

#include "interop/words.hpp"
#include "recorder/device/tracing.hpp"
#include "recorder/entry.hpp"
#include "recorder/loader/redirect.hpp"
#include "recorder/vendors.hpp"

namespace quern::recorder::device {
namespace {

using interop::Word;

// The program may bring another copy of the library than the one that quern finds.
constexpr std::size_t most_copies = 4;
constexpr std::size_t most_claims = most_copies * Vendor::Tracer{}.claims.size();

std::array<std::atomic<void*>, most_claims> claim_originals{};
std::atomic<std::size_t> copies{0};
std::atomic<bool> is_claimed{false};

[[gnu::noinline]] int claim(void* original, Word a, Word b, Word c, Word d) {
  const NewEvent event;
  // Inside the recorder, the caller is quern's own module.
  if (!is_inside_recorder()) {
    is_claimed = true;
    give_way_to_program();
  }
  return interop::call_with_words(original, a, b, c, d);
}

template <std::size_t index>
int claim_wrapper(Word a, Word b, Word c, Word d) {
  return claim(claim_originals[index], a, b, c, d);
}

template <std::size_t... Index>
std::array<void*, most_claims> list_claim_wrappers(std::index_sequence<Index...> /*indices*/) {
  return {loader::code_of(&claim_wrapper<Index>)...};
}

void wrap_claims(const loader::Object& library, const Vendor::Tracer& tracer) {
  // Calls within the program do not pass through the loader.
  if (library.is_program() || copies == most_copies) {
    is_claimed = true;
    return;
  }
  const auto wrappers = list_claim_wrappers(std::make_index_sequence<most_claims>());
  loader::Redirection redirection(library);
  std::size_t index = copies++ * tracer.claims.size();
  for (const char* name : tracer.claims) {
    if (name != nullptr) redirection.add(name, wrappers[index], claim_originals[index]);
    ++index;
  }
  if (!redirection.finish()) is_claimed = true;
}

}  // namespace

void wrap_tracer_library(const loader::Object& library) {
  for (const Vendor& vendor : vendors) {
    const char* first = vendor.tracer.claims.front();
    if (first != nullptr && library.holds(loader::address_of(library.find(first))))
      wrap_claims(library, vendor.tracer);
  }
}

bool program_uses_tracer() { return is_claimed; }

}  // namespace quern::recorder::device
