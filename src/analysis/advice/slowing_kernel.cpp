// SPDX-License-Identifier: Apache-2.0
// Kernels whose calls take longer and longer.
#include "analysis/advice/rules.hpp"

namespace quern::analysis::advice {

Findings slowing_kernel(const AdviceInput& input) {
  Findings findings;
  const Seconds waited = cpu_wait(input.summary());
  const auto consider = [&](const Kernel& kernel, const Timing& timing) {
    // Kokkos' own kernels serve many Views, and take longer as an array is grown.
    if (kernel.origin == Origin::kokkos) return;
    // A busy machine alone can slow a kernel by half.
    if (!timing.early || timing.drift < 2.0 || !(*timing.early > Seconds{})) return;
    // One that grows ever busier can do more, but then the process has waited for its CPU.
    const Seconds excess =
        timing.total - times(*timing.early, timing.calls) - (kernel.device ? Seconds{} : waited);
    if (excess < 0.01 * input.summary().split.whole) return;
    findings.push_back(
        {kernel.label, input.path_of(kernel),
         fmt::format("Kernel {} begins at {} a call and slows steadily, to {:.1f} times as long in "
                     "the last quarter of its calls as in the first",
                     named(kernel.name), time_text(*timing.early), *timing.drift),
         "Unless its work is meant to grow, look for a list that is never cleared, data that needs "
         "sorting again, or denormal numbers.",
         excess});
  };
  const Summary& summary = input.summary();
  std::map<std::string_view, const Kernel*> on_device;
  for (const Kernel& kernel : summary.kernels) {
    if (kernel.device) on_device[kernel.label] = &kernel;
    if (!kernel.device && kernel.origin != Origin::folded) consider(kernel, kernel.timing);
  }
  for (const DeviceWork& work : summary.device.work) {
    const auto owner = on_device.find(work.owner_label);
    if (owner != on_device.end() && work.kind == Kind::device_kernel)
      consider(*owner->second, work.timing);
  }
  return findings;
}

}  // namespace quern::analysis::advice
