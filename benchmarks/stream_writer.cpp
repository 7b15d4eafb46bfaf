// SPDX-License-Identifier: Apache-2.0
// A Kokkos tool that writes a program's events into the file "stream": see stream.hpp. It suits a
// program that calls Kokkos from one thread.
#include "stream.hpp"

namespace {

using quern::benchmarks::Letter;
using quern::benchmarks::SpaceName;

std::ofstream* file = nullptr;

void put(Letter letter, const char* label = "", std::uint64_t number = 0,
         const void* address = nullptr, const char* space = "", const char* source = "",
         const char* source_space = "") {
  *file << static_cast<char>(letter) << ' ' << number << ' ' << address;
  for (const char* text : {label, space, source, source_space}) *file << ' ' << std::quoted(text);
  *file << '\n';
}

}  // namespace

extern "C" {
void kokkosp_request_tool_settings(std::uint32_t /*count*/, bool* wants_fences) {
  *wants_fences = false;
}
void kokkosp_init_library() { file = new std::ofstream("stream"); }
void kokkosp_finalize_library() { file->flush(); }
void kokkosp_begin_parallel_for(const char* label, std::uint32_t device) {
  put(Letter::begin_for, label, device);
}
void kokkosp_end_parallel_for() { put(Letter::end_for); }
void kokkosp_begin_parallel_reduce(const char* label, std::uint32_t device) {
  put(Letter::begin_reduce, label, device);
}
void kokkosp_end_parallel_reduce() { put(Letter::end_reduce); }
void kokkosp_begin_parallel_scan(const char* label, std::uint32_t device) {
  put(Letter::begin_scan, label, device);
}
void kokkosp_end_parallel_scan() { put(Letter::end_scan); }
void kokkosp_begin_fence(const char* label, std::uint32_t device) {
  put(Letter::begin_fence, label, device);
}
void kokkosp_end_fence() { put(Letter::end_fence); }
void kokkosp_push_profile_region(const char* label) { put(Letter::push, label); }
void kokkosp_pop_profile_region() { put(Letter::pop); }
void kokkosp_begin_deep_copy(SpaceName to_space, const char* to, const void* /*target*/,
                             SpaceName from_space, const char* from, const void* /*source*/,
                             std::uint64_t bytes) {
  put(Letter::begin_copy, to, bytes, nullptr, to_space.text.data(), from, from_space.text.data());
}
void kokkosp_end_deep_copy() { put(Letter::end_copy); }
void kokkosp_allocate_data(SpaceName space, const char* label, const void* address,
                           std::uint64_t bytes) {
  put(Letter::allocate, label, bytes, address, space.text.data());
}
void kokkosp_deallocate_data(SpaceName space, const char* label, const void* address,
                             std::uint64_t bytes) {
  put(Letter::deallocate, label, bytes, address, space.text.data());
}
}
