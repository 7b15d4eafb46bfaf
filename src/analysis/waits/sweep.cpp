// SPDX-License-Identifier: Apache-2.0
#include "analysis/waits/sweep.hpp"

#include <algorithm>
#include <map>

#include "analysis/totals/breakdown.hpp"
#include "analysis/waits/sorting.hpp"
#include "model/trace_reader.hpp"

namespace quern::analysis::waits {
namespace {

using How = Spent::How;

// A thread's time in each place is kept as a running total. A stretch takes the totals off its
// account when it begins, and adds them when it ends, so stretches may overlap at no cost.
class Sweep : public model::TraceVisitor {
 public:
  Sweep(const Graph& graph, ProcessId id, const model::Process& process,
        const std::vector<Stretch>& stretches)
      : entry_(graph.summary().processes[id]),
        fit_(graph.fits()[id]),
        start_(graph.start_of(id)),
        thread_numbers_(thread_numbers(process)),
        places_of_nodes_(process.nodes.size(), none) {
    place_of(0, How::on_host);
    for (const Stretch& stretch : stretches) {
      mark(stretch.thread, stretch.from, stretch.until, Mark::open, Mark::close, stretch.account);
      accounts_.resize(std::max<std::size_t>(accounts_.size(), stretch.account + 1));
    }
    for (const WaitState& wait : graph.wait_states(id))
      mark(wait.thread, wait.begin, wait.cause.at, Mark::divert, Mark::restore,
           place_of(wait.path, How::waiting));
    const SyncEvents& events = graph.events(id);
    for (const SyncEvents::GpuWait& wait : events.gpu_waits) {
      follow_queue(events, wait, [&](const SyncEvents::Work& work, Time from, Time until) {
        mark(wait.thread, std::max(from, wait.begin), until, Mark::divert, Mark::restore,
             place_of(work.path, How::on_gpu));
        return from > wait.begin;
      });
    }
    // Latest first, so that the next is at the back.
    for (auto& [thread, marks] : marks_)
      sort_by(marks, [](const Mark& each) { return std::pair(-each.at, -each.kind); });
  }

  void thread(model::NodeIndex root) override {
    finish_thread();
    pending_ = std::move(marks_[thread_numbers_[static_cast<std::size_t>(root)]]);
  }

  void begin(const model::Call& call) override {
    advance(fit_(start_ + call.begin.count()));
    std::uint32_t& place = places_of_nodes_[static_cast<std::size_t>(call.node)];
    if (place == none) place = place_of(path_id_of(entry_, call.node), How::on_host);
    stack_.push_back(place);
  }

  void end(const model::Call& call) override {
    advance(fit_(start_ + call.end.count()));
    stack_.pop_back();
  }

  std::vector<Spent> finish() {
    finish_thread();
    std::vector<Spent> spent;
    for (std::uint32_t account = 0; account < accounts_.size(); ++account) {
      for (const auto& [key, place] : places_) {
        if (place < accounts_[account].size() && accounts_[account][place] > 0)
          spent.push_back({account, key.first, key.second, accounts_[account][place]});
      }
    }
    return spent;
  }

 private:
  struct Mark {
    enum Kind : std::int8_t { restore, divert, open, close };
    Time at;
    Kind kind;
    std::uint32_t subject;  ///< a place or an account
  };

  void mark(std::uint32_t thread, Time from, Time until, Mark::Kind first, Mark::Kind second,
            std::uint32_t subject) {
    if (from >= until) return;
    marks_[thread].push_back({from, first, subject});
    marks_[thread].push_back({until, second, subject});
  }

  std::uint32_t place_of(PathId path, How how) {
    const std::uint32_t place = places_.try_emplace({path, how}, places_.size()).first->second;
    totals_.resize(places_.size());
    return place;
  }

  void spend_until(Time moment) {
    if (now_ && moment > *now_)
      totals_[diverted_ != none ? diverted_ : stack_.empty() ? 0 : stack_.back()] += moment - *now_;
    now_ = std::max(moment, now_.value_or(moment));
  }

  void advance(Time moment) {
    for (; !pending_.empty() && pending_.back().at <= moment; pending_.pop_back()) {
      const Mark& next = pending_.back();
      spend_until(next.at);
      if (next.kind == Mark::divert || next.kind == Mark::restore) {
        diverted_ = next.kind == Mark::divert ? next.subject : none;
        continue;
      }
      std::vector<Time>& account = accounts_[next.subject];
      account.resize(totals_.size());
      const Time sign = next.kind == Mark::open ? -1 : 1;
      for (std::size_t place = 0; place < totals_.size(); ++place)
        account[place] += sign * totals_[place];
    }
    spend_until(moment);
  }

  void finish_thread() {
    if (!pending_.empty()) advance(pending_.front().at);
    std::fill(totals_.begin(), totals_.end(), 0);
    now_.reset();
  }

  const Process& entry_;
  ClockFit fit_;
  Time start_;
  std::vector<std::uint32_t> thread_numbers_;
  std::map<std::pair<PathId, How>, std::uint32_t> places_;
  std::vector<std::uint32_t> places_of_nodes_;
  std::map<std::uint32_t, std::vector<Mark>> marks_;  ///< by thread
  std::vector<std::vector<Time>> accounts_;           ///< each by place

  std::vector<Mark> pending_;
  std::vector<Time> totals_;
  std::vector<std::uint32_t> stack_;
  std::uint32_t diverted_ = none;
  std::optional<Time> now_;
};

}  // namespace

std::vector<Spent> sweep(const Graph& graph, ProcessId process,
                         const std::vector<Stretch>& stretches) {
  if (stretches.empty()) return {};
  const model::Process profile = graph.read(process);
  Sweep visitor(graph, process, profile, stretches);
  if (profile.trace) model::read_trace(profile, visitor);
  return visitor.finish();
}

}  // namespace quern::analysis::waits
