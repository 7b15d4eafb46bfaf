// SPDX-License-Identifier: Apache-2.0
#include "recorder/hip/tracer.hpp"

#include <algorithm>
#include <stdexcept>

#include "format/affixes.hpp"

namespace quern::recorder::hip {
namespace {

using format::Kind;

constexpr const char* sdk_has_ended =
    "rocprofiler-sdk was shut down before the program had finished with the GPU";

/// The call of HIP's that this thread is in. The SDK ties work to the innermost call that any tool
/// traces, and that may be one of HSA's. Work is queued on the calling thread, so this serves
/// better.
struct OpenCall {
  device::Correlation correlation;
  bool is_of_graph;
  std::optional<std::uint64_t> bytes_left;  ///< that no piece of its work has claimed
  std::uint64_t work_before;
};
thread_local OpenCall open_call{};

// One call may be served by several pieces. A kernel that copies does not say how much.
std::uint64_t claim_bytes(std::optional<std::uint64_t> own) {
  if (!open_call.bytes_left) return own.value_or(0);
  const std::uint64_t bytes = std::min(own.value_or(*open_call.bytes_left), *open_call.bytes_left);
  *open_call.bytes_left -= bytes;
  return bytes;
}

std::uint64_t key_of_dispatch(std::uint64_t id) { return 2 * id; }
std::uint64_t key_of_copy(std::uint64_t count) { return 2 * count + 1; }

}  // namespace

template <std::size_t major>
void Tracer::on_event(sdk::Event<major> event, std::uint64_t* word, void* self) try {
  Tracer& tracer = *static_cast<Tracer*>(self);
  const bool begins = event.phase == sdk::Phase::enter;
  if (event.domain == sdk::Domain::code_objects) {
    if (begins && event.operation == sdk::kernel_is_loaded)
      tracer.add_kernel(*static_cast<const sdk::Kernel*>(event.payload));
  } else if (event.domain == sdk::Domain::hip_calls) {
    const auto index = static_cast<std::size_t>(event.operation);
    if (index >= tracer.calls_.size() || tracer.calls_[index].name == nullptr) return;
    if (!begins) return tracer.end_call(tracer.calls_[index], *word);
    tracer.begin_call(tracer.calls_[index], *static_cast<const sdk::Call*>(event.payload),
                      event.correlation.front(), *word);
  } else if (!tracer.is_running_) {
    return;
  } else if (event.domain == sdk::Domain::dispatches) {
    const auto& dispatch = *static_cast<const sdk::Dispatch*>(event.payload);
    if (begins && event.operation == sdk::dispatch_is_queued) tracer.begin_dispatch(dispatch);
    if (event.operation == sdk::dispatch_has_ended)
      tracer.work_->end(key_of_dispatch(dispatch.id), dispatch.start, dispatch.end);
  } else if (event.domain == sdk::Domain::copies) {
    const auto& copy = *static_cast<const sdk::Copy*>(event.payload);
    if (begins) return tracer.begin_copy(copy, event.operation, *word);
    tracer.work_->end(*word, copy.start, copy.end);
  }
} catch (const std::bad_alloc&) {
  const Tracer& tracer = *static_cast<Tracer*>(self);
  if (tracer.is_running_) tracer.core_->count_dropped(1);
}

void Tracer::subscribe(sdk::Context context, sdk::Domain domain,
                       const std::vector<sdk::Operation>& operations) {
  void* callback = library_.major == 0 ? reinterpret_cast<void*>(on_event<0>)
                                       : reinterpret_cast<void*>(on_event<1>);
  library_.check(library_.configure_callback_tracing_service(context, domain, operations.data(),
                                                             operations.size(), callback, this),
                 "trace the GPU");
}

Tracer::Tracer(const Library& library)
    : library_(library), gpus_(list_gpus(library)), calls_(list_calls(library)) {
  std::vector<sdk::Operation> timed;
  for (std::size_t index = 0; index < calls_.size(); ++index) {
    if (calls_[index].name != nullptr) timed.push_back(static_cast<sdk::Operation>(index));
  }
  library.check(library.create_context(&context_), "make a context");
  subscribe(context_, sdk::Domain::hip_calls, timed);
  subscribe(context_, sdk::Domain::dispatches);
  subscribe(context_, sdk::Domain::copies);

  // A kernel's name is told only once, and that may be before Kokkos starts.
  sdk::Context names = 0;
  library.check(library.create_context(&names), "make a context");
  subscribe(names, sdk::Domain::code_objects);
  library.check(library.start_context(names), "name kernels");
}

void Tracer::add_kernel(const sdk::Kernel& kernel) {
  std::string_view name = kernel.name != nullptr ? kernel.name : "";
  constexpr std::string_view of_descriptor = ".kd";
  if (format::ends_with(name, of_descriptor)) name.remove_suffix(of_descriptor.size());
  const std::lock_guard lock(kernels_mutex_);
  // HIP has kernels of its own for fills, and for copies that are small or stay on the device.
  kernels_[kernel.id] = format::starts_with(name, "__amd_rocclr_fill")
                            ? Kernel{Kind::device_fill, "memset"}
                        : format::starts_with(name, "__amd_rocclr_copy")
                            ? Kernel{Kind::device_copy, "by a kernel"}
                            : Kernel{Kind::device_kernel, names_.emplace(name).first->c_str(),
                                     kernel.vector_registers + kernel.accumulators};
}

void Tracer::begin_call(const TimedCall& call, const sdk::Call& details,
                        device::Correlation correlation, std::uint64_t& word) {
  word = 0;
  if (!is_running_) return;
  open_call = {call.launches ? correlation : 0, call.launches_graph,
               call.has_bytes ? std::optional(details.arguments.back()) : std::nullopt,
               call.waits_for_device ? work_->count() : 0};
  word = core_->begin_call(call.name, open_call.correlation);
}

void Tracer::end_call(const TimedCall& call, std::uint64_t word) {
  if (word != 0) core_->end_call(word);
  if (call.waits_for_device && is_running_) work_->note_wait(open_call.work_before);
  open_call = {};
}

void Tracer::begin_dispatch(const sdk::Dispatch& dispatch) {
  std::unique_lock lock(kernels_mutex_);
  const Kernel kernel = kernels_[dispatch.kernel];
  lock.unlock();
  device::Activity work{kernel.kind,
                        open_call.is_of_graph,
                        open_call.correlation,
                        number_of(dispatch.agent, gpus_).value_or(0),
                        static_cast<std::uint32_t>(dispatch.queue),
                        0,
                        0,
                        0,
                        kernel.name,
                        {}};
  if (kernel.kind == Kind::device_kernel) {
    for (std::size_t axis = 0; axis < dispatch.block.size(); ++axis) {
      const std::uint32_t block = work.shape.block[axis] = std::max(dispatch.block[axis], 1U);
      work.shape.grid[axis] =
          dispatch.threads[axis] / block + (dispatch.threads[axis] % block != 0 ? 1 : 0);
    }
    work.shape.registers = kernel.registers;
    work.shape.shared_bytes = dispatch.shared_bytes;
  } else {
    work.bytes = claim_bytes(std::nullopt);
  }
  work_->begin(key_of_dispatch(dispatch.id), work);
}

// These run on engines of their own and belong to no queue, so each direction passes for a stream.
void Tracer::begin_copy(const sdk::Copy& copy, sdk::Operation direction, std::uint64_t& word) {
  constexpr std::uint32_t first_copy_stream = 1000;
  word = key_of_copy(copies_++);
  const std::optional<std::uint32_t> from = number_of(copy.from_agent, gpus_);
  const std::optional<std::uint32_t> to = number_of(copy.to_agent, gpus_);
  if (!from && !to) return;
  const char* name = direction == sdk::copy_to_device ? "host to device"
                     : direction == sdk::copy_to_host ? "device to host"
                     : from != to                     ? "device to peer"
                                                      : "device to device";
  work_->begin(word, {Kind::device_copy,
                      open_call.is_of_graph,
                      open_call.correlation,
                      from.value_or(to.value_or(0)),
                      first_copy_stream + static_cast<std::uint32_t>(direction),
                      0,
                      0,
                      claim_bytes(copy.bytes),
                      name,
                      {}});
}

void Tracer::start(const device::Core& core) {
  if (has_sdk_ended_) throw std::runtime_error(sdk_has_ended);
  core_ = &core;
  work_ = new WorkList(core.now);
  library_.check(library_.start_context(context_), "start");
  is_running_ = true;
}

bool Tracer::flush(bool is_last) try {
  const WorkList::Batch batch = work_->take(is_last || !is_running_);
  core_->deliver(batch.work.data(), batch.work.size());
  if (batch.lost == 0) return batch.is_all;
  stop();
  core_->count_dropped(batch.lost);
  core_->give_up("rocprofiler-sdk stopped giving records of the work that had ended");
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

void Tracer::stop() {
  if (is_running_.exchange(false) && !has_sdk_ended_) library_.stop_context(context_);
}

void Tracer::note_end_of_sdk() {
  has_sdk_ended_ = true;
  if (is_running_.exchange(false)) core_->give_up(sdk_has_ended);
}

}  // namespace quern::recorder::hip
