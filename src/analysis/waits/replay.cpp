// SPDX-License-Identifier: Apache-2.0
#include "analysis/waits/replay.hpp"

#include <algorithm>
#include <tuple>

#include "analysis/waits/sorting.hpp"

namespace quern::analysis::waits {

Replay::Strand Replay::add_strand() {
  strands_.emplace_back();
  return static_cast<Strand>(strands_.size() - 1);
}

Replay::Object Replay::add_object() {
  objects_.emplace_back();
  return static_cast<Object>(objects_.size() - 1);
}

void Replay::shorten(Strand strand, Time from, Time until, double part) {
  std::vector<Stretch>& stretches = strands_[strand].stretches;
  double saved_before = 0;
  if (!stretches.empty()) {
    const Stretch& last = stretches.back();
    from = std::max(from, last.until);
    saved_before = last.saved_before + last.part * static_cast<double>(last.until - last.from);
  }
  if (from < until && part != 0) stretches.push_back({from, until, part, saved_before});
}

void Replay::release(Strand strand, Time at, Object object, Time delay, Time slack) {
  events_.push_back({at - slack, Event::release, strand, object, at, delay});
}

void Replay::acquire(Strand strand, Time begin, Time end, Object object) {
  events_.push_back({end, Event::acquire, strand, object, std::min(begin, end), 0});
}

void Replay::start(Strand strand, Time at, Object object) {
  events_.push_back({at, Event::start, strand, object, at, 0});
}

std::size_t Replay::ask(Strand strand, Time at) {
  events_.push_back({at, Event::question, strand, static_cast<std::uint32_t>(questions_), at, 0});
  return questions_++;
}

Time Replay::StrandState::saved_by(Time moment) const {
  const auto after =
      std::partition_point(stretches.begin(), stretches.end(),
                           [moment](const Stretch& each) { return each.from < moment; });
  if (after == stretches.begin()) return 0;
  const Stretch& last = after[-1];
  return static_cast<Time>(last.saved_before +
                           last.part *
                               static_cast<double>(std::min(moment, last.until) - last.from));
}

Time Replay::StrandState::translate(Time moment) const {
  return latest.would_be + (moment - latest.was) - (saved_by(moment) - saved_by(latest.was));
}

std::vector<Time> Replay::play() {
  const auto key = [](const Event& event) {
    return std::tie(event.order, event.kind, event.strand);
  };
  sort_by(events_, key);
  std::vector<Time> answers(questions_);
  for_each_group(events_, key, [&](auto begin, auto end) {
    StrandState& strand = strands_[begin->strand];
    Moment ready;
    for (auto event = begin; event != end; ++event) {
      if (event->kind == Event::question) {
        answers[event->subject] = strand.translate(event->at);
        continue;
      }
      Moment& object = objects_[event->subject];
      if (event->kind == Event::release) {
        object = {std::max(object.was, event->at + event->delay),
                  std::max(object.would_be, strand.translate(event->at) + event->delay)};
        continue;
      }
      ready = {std::max(ready.was, object.was), std::max(ready.would_be, object.would_be)};
      if (event->kind == Event::start) continue;
      const Time since = std::max(event->at, strand.latest.was);
      ready = {std::max(ready.was, since), std::max(ready.would_be, strand.translate(since))};
    }
    if (ready.was == INT64_MIN) return;
    strand.latest = ready;
    strand.latest = {begin->order, strand.translate(begin->order)};
  });
  return answers;
}

}  // namespace quern::analysis::waits
