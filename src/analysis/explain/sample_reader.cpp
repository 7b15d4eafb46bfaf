// SPDX-License-Identifier: Apache-2.0
#include "analysis/explain/sample_reader.hpp"

#include <algorithm>

#include "interop/libraries.hpp"

namespace quern::analysis::explain {
namespace {

using model::Stacks;

const Stacks::Frame* caller_of(const model::Process& process, const Stacks::Frame& frame) {
  return frame.caller ? &process.stacks.at(*frame.caller) : nullptr;
}

bool is_library_math(const Code& code) {
  const auto is_in = [&](std::string_view stem) { return interop::is_library(code.module, stem); };
  return is_in("libm") || is_in("libmvec") || is_in("libimf") || is_in("libsvml") ||
         is_in("libalm") || is_in("libamdlibm") || is_in("libamath") || is_in("libsleefgnuabi") ||
         starts_with_any(code.function, {"__svml_", "__libm_", "__ieee754_"});
}

// Kokkos has barriers of its own, for teams and for the Threads back end.
bool is_barrier(const NamedCode& named) {
  const auto mentions = [&](std::string_view part) {
    return named.code.function.find(part) != std::string_view::npos;
  };
  return named.owner == Owner::openmp || named.owner == Owner::quern ||
         (named.owner == Owner::kokkos &&
          (mentions("HostBarrier") || mentions("spinwait") || mentions("host_thread_yield") ||
           mentions("rendezvous")));
}

// On Arm, compilers call these functions for atomics.
bool is_library_atomic(const Code& code) {
  return starts_with_any(code.function, {"__aarch64_cas", "__aarch64_ld", "__aarch64_swp"}) ||
         interop::is_library(code.module, "libatomic");
}

}  // namespace

// It looks outwards through the system's libraries, as far as the code that called them.
void SampleReader::read_stack(const model::Process& process, const Stacks::Frame& innermost,
                              Reading& reading) {
  for (const Stacks::Frame* frame = &innermost; frame != nullptr;
       frame = caller_of(process, *frame)) {
    const std::vector<NamedCode>& named = names_.at(frame->module, frame->address);
    const Code& function = named.front().code;
    if (std::any_of(named.begin(), named.end(), is_barrier))
      reading.state = Reading::State::waiting;
    if (is_library_atomic(function)) reading.blame.cause = Cause::atomics;
    if (is_library_math(function)) {
      reading.blame.cause = Cause::library_math;
      if (function.function.find('+') == std::string_view::npos)
        reading.math_function = function.function;
    }
    if (named.front().owner != Owner::library || is_kokkos_user(named.front())) return;
  }
}

void SampleReader::read_code(const model::Process& process, const model::Observation& observation,
                             Reading& reading) {
  const Stacks::Frame& frame = process.stacks.at(observation.frame);
  const model::MachineCode* code =
      frame.module && can_decode() ? inputs_.function_at(*frame.module, frame.address) : nullptr;
  if (code == nullptr) return;
  auto function = functions_.find(code);
  if (function == functions_.end()) function = functions_.emplace(code, decode(*code)).first;

  SampleState sample{frame.address, observation.registers, {}, false};
  for (const std::uint32_t extent : observation.extents)
    sample.extents.push_back(&process.extents[extent]);
  if (const Stacks::Frame* caller = caller_of(process, frame))
    sample.is_in_body = names_.at(caller->module, caller->address).back().owner == Owner::kokkos;
  reading.blame = blame(function->second, sample);
  if (reading.blame.is_spinning) reading.state = Reading::State::waiting;
}

// Frames beyond Kokkos' dispatch are those of the launch, and only on the thread that made it.
Code SampleReader::place_of(const model::Process& process, const Stacks::Frame& innermost,
                            std::uint64_t address) {
  for (const Stacks::Frame* frame = &innermost; frame != nullptr;
       frame = caller_of(process, *frame)) {
    const std::vector<NamedCode>& named =
        names_.at(frame->module, frame == &innermost ? address : frame->address);
    for (auto each = named.rbegin(); each != named.rend(); ++each) {
      if (is_kokkos_user(*each)) return each->code;
      if (each->owner == Owner::openmp ||
          starts_with_any(each->code.function, {"Kokkos::Impl::Parallel", "_ZNK6Kokkos4Impl"}))
        return {};
    }
  }
  return {};
}

Reading SampleReader::read(const model::Process& process, const model::Observation& observation,
                           bool decodes) {
  const Stacks::Frame& frame = process.stacks.at(observation.frame);
  Reading reading;
  reading.blame.address = frame.address;
  if (frame.root.beside &&
      folder_.fold(process, observation.frame).thread != SampledThread::worker) {
    reading.state = Reading::State::elsewhere;
    return reading;
  }
  read_stack(process, frame, reading);
  if (reading.state != Reading::State::working || !decodes) return reading;
  if (observation.is_in_system) {
    reading.blame.cause = Cause::system;
  } else if (reading.blame.cause == Cause::unseen) {
    read_code(process, observation, reading);
  }
  reading.place = place_of(process, frame, reading.blame.address);
  return reading;
}

}  // namespace quern::analysis::explain
