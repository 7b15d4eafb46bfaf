// SPDX-License-Identifier: Apache-2.0
// Gathers the evidence on each host kernel from a process's observations.
#pragma once

#include <map>
#include <vector>

#include "analysis/explain/explanation.hpp"
#include "analysis/explain/sample_reader.hpp"
#include "analysis/totals/subject.hpp"

namespace quern::analysis {

class Explainer {
 public:
  Explainer(CodeNames& names, model::ExplainInputs& inputs, Labels& labels)
      : reader_(names, inputs), inputs_(inputs), labels_(labels) {}

  /// Explains the subjects in `contexts` that took longer in this process than in any before it.
  void add(const model::Process& process, const std::vector<Context>& contexts);

 private:
  struct Calls;

  static std::map<Subject*, Calls> kernels_of(const model::Process& process,
                                              const std::vector<Context>& contexts);
  KernelEvidence evidence_of(const model::Process& process, const Calls& calls);
  void add_text(std::vector<SourceLine>& lines);

  explain::SampleReader reader_;
  model::ExplainInputs& inputs_;
  Labels& labels_;
  std::map<const Subject*, Seconds> explained_;  ///< each one's time in the process that it is of
};

}  // namespace quern::analysis
