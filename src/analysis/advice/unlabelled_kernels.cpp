// SPDX-License-Identifier: Apache-2.0
// Kernels that go by a lambda's type, or by nothing. A functor's name serves as well as a label.
#include "analysis/advice/rules.hpp"

namespace quern::analysis::advice {

Findings unlabelled_kernels(const AdviceInput& input) {
  const Summary& summary = input.summary();
  const auto time_of = [](const Kernel& kernel) {
    return kernel.device ? kernel.device->total : kernel.timing.charged;
  };
  Seconds all{};
  Seconds unlabelled{};
  std::size_t count = 0;
  const Kernel* worst = nullptr;
  for (const Kernel& kernel : summary.kernels) {
    all += time_of(kernel);
    if (!kernel.is_lambda && !kernel.label.empty()) continue;
    unlabelled += time_of(kernel);
    ++count;
    if (worst == nullptr || time_of(kernel) > time_of(*worst)) worst = &kernel;
  }
  if (unlabelled < std::max<Seconds>(0.05 * all, 2ms)) return {};
  return {
      {worst->label, input.path_of(*worst),
       fmt::format("{} of the kernels' time is in {} with no label, such as {}",
                   share_text(unlabelled / all), count_text(count, "kernel"), named(worst->name)),
       "Pass a name as the first argument of parallel_for, parallel_reduce and parallel_scan, so "
       "that reports and baselines survive an edit."}};
}

}  // namespace quern::analysis::advice
