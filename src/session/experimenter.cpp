// SPDX-License-Identifier: Apache-2.0
#include "session/experimenter.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/summarise.hpp"
#include "format/run.hpp"
#include "launch/whole_file.hpp"
#include "session/code_lookup.hpp"
#include "session/complain.hpp"
#include "session/target_code.hpp"
#include "text/units.hpp"

namespace quern::session {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto first_look = 250ms;
constexpr auto usual_interval = 5s;

}  // namespace

Experimenter::~Experimenter() {
  if (std::error_code ignored; !run_.empty())
    std::filesystem::remove(run_ / format::plan_name, ignored);
}

// A new serial ends the experiments under way, so a plan that says the same keeps its own.
void Experimenter::publish(format::Plan plan) {
  plan.serial = plan_ ? plan_->serial : 0;
  if (plan_ && format::encode(plan) == format::encode(*plan_)) return;
  ++plan.serial;
  launch::replace_file(run_ / format::plan_name, format::encode(plan));
  plan_ = std::move(plan);
}

void Experimenter::revise_plan() try {
  const model::Run run = with_code_lookup(model::open_run(run_), binaries_);
  const analysis::Summary summary = analysis::summarise(run);
  store_looked_up(run);
  experiments_ = summary.causal ? summary.causal->experiments : 0;
  if (execution_began_ == Moment{} && summary.causal)
    analysis::carry_over(*summary.causal, wishes_);
  analysis::Proposal proposal = analysis::propose(summary, wishes_);
  obstacle_ = std::move(proposal.obstacle);
  if (!proposal.plan) return;
  open_targets_ = proposal.open_targets;
  for (format::Target& target : proposal.plan->targets)
    target.code = code_of(target, *summary.samples, *binaries_);
  publish(std::move(*proposal.plan));
} catch (const std::exception& error) {
  obstacle_ = fmt::format("The experiments could not be planned: {}", error.what());
}

void Experimenter::show_progress() {
  const Moment now = Clock::now();
  if (quiet_ || !plan_ || !obstacle_.empty() || now < shown_at_ + usual_interval) return;
  shown_at_ = now;
  const double spent = std::min(analysis::Seconds(now - began_) / budget_, 1.0);
  complain(fmt::format(
      "{}{} of {}, {}; {}", isatty(STDERR_FILENO) != 0 ? bar(spent, 12) + " " : "",
      time_text(now - began_), time_text(budget_), count_text(experiments_, "experiment"),
      open_targets_ > 0 ? count_text(open_targets_, "target needs|targets need") + " more"
                        : "the program now runs on to its end"));
}

// Reading the run takes a core from the program, so it is done seldom once there is a plan.
void Experimenter::look() {
  const Moment before = Clock::now();
  const Moment end = began_ + budget_;
  if (before < end) revise_plan();
  const Moment now = Clock::now();
  const Clock::duration interval = std::min<Clock::duration>(now - began_, usual_interval);
  next_look_ = std::min(now + std::max(interval, plan_ ? 10 * (now - before) : 0s), end);
  if (now >= end) {
    next_look_ = Moment::max();
    shown_at_ = {};
    open_targets_ = 0;
    std::error_code ignored;
    std::filesystem::remove(run_ / format::plan_name, ignored);
  }
  show_progress();
}

bool Experimenter::wants_execution(const std::filesystem::path& run) {
  const Clock::duration last_took = Clock::now() - execution_began_;
  const bool is_first = executions_++ == 0;
  if (is_first) {
    run_ = run;
    began_ = Clock::now();
  }
  if (!is_first && next_look_ == Moment::max()) {
    if (plan_) return false;
    revise_plan();
    if (obstacle_.empty())
      obstacle_ = "The time ran out before the first experiment. Raise --budget.";
    return false;
  }
  revise_plan();
  if (!is_first) {
    if (!obstacle_.empty() || open_targets_ == 0 || Clock::now() + last_took > began_ + budget_)
      return false;
    if (experiments_before_ == experiments_) {
      obstacle_ = fmt::format(
          "A whole execution finished no experiment, which takes {} of \"{}\". Give the program "
          "more steps.",
          count_text(plan_->steps + plan_->settling_steps, "visit"), plan_->point);
      return false;
    }
    show_progress();
  }
  if (plan_) experiments_before_ = experiments_;
  execution_began_ = Clock::now();
  next_look_ = std::min(execution_began_ + (plan_ ? usual_interval : first_look), began_ + budget_);
  return true;
}

}  // namespace quern::session
