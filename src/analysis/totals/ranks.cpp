// SPDX-License-Identifier: Apache-2.0
#include "analysis/totals/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/totals/times.hpp"
#include "analysis/warnings.hpp"
#include "format/run.hpp"

namespace quern::analysis {
namespace {

// A dense matrix of 10,000 ranks would take 4 GB.
constexpr std::size_t most_links = 4'000'000;

std::optional<Efficiency> efficiency_of(const std::vector<Rank>& ranks) {
  Seconds useful{};
  Seconds most_useful{};
  Seconds longest{};
  for (const Rank& rank : ranks) {
    useful += rank.useful();
    most_useful = std::max(most_useful, rank.useful());
    longest = std::max(longest, rank.span);
  }
  if (ranks.size() < 2 || !(most_useful > Seconds{})) return std::nullopt;
  return Efficiency{useful / static_cast<double>(ranks.size()) / most_useful,
                    most_useful / longest};
}

std::optional<std::string_view> why_mpi_is_unseen(const model::Process& process) {
  if (const auto cause = process.value_of(format::key::mpi_unseen)) return cause->substr(0, 400);
  const auto is_init = [](const model::Node& node) {
    return node.kind == Kind::mpi_call && is_mpi_init(node.label);
  };
  if (!process.value_of(format::key::mpi_family) || process.value_of(format::key::mpi_joined) ||
      std::any_of(process.nodes.begin(), process.nodes.end(), is_init))
    return std::nullopt;
  return "even MPI_Init passed quern by, as when the code that calls MPI is in MPI's own library";
}

}  // namespace

void RankTally::begin_rank(std::int32_t rank) {
  if (ranks_ > 0) {
    spread_.min = ranks_ == 1 ? time_ : std::min(spread_.min, time_);
    spread_.mean += time_;
    if (ranks_ == 1 || time_ > spread_.max)
      std::tie(spread_.max, spread_.slowest_rank) = std::pair(time_, rank_);
  }
  ++ranks_;
  rank_ = rank;
  time_ = {};
}

Spread RankTally::finish(std::size_t rank_count) {
  const bool have_all_added = ranks_ >= rank_count;
  spread_.is_of_main_job = ranks_ > 0;
  begin_rank(0);
  if (!have_all_added) spread_.min = {};
  spread_.mean /= static_cast<double>(std::max<std::size_t>(rank_count, 1));
  return spread_;
}

// With one region chosen, the span is the time inside it.
void RankTotals::add_times(const model::Process& process, Rank& rank) const {
  enum class Scope : std::uint8_t { other_thread, outside, inside };
  std::vector<Scope> scopes;
  scopes.reserve(process.nodes.size());
  Seconds from{};
  Seconds until = process.duration;
  for (const model::Node& node : process.nodes) {
    const Scope main = summary_.only_region ? Scope::outside : Scope::inside;
    Scope scope = node.parent        ? scopes[static_cast<std::size_t>(*node.parent)]
                  : node.main_thread ? main
                                     : Scope::other_thread;
    if (scope == Scope::outside && node.kind == Kind::region &&
        node.label == summary_.only_region) {
      scope = Scope::inside;
      rank.span += elapsed(node);
    }
    scopes.push_back(scope);
    if (node.kind != Kind::mpi_call) continue;
    if (is_mpi_init(node.label)) {
      from = node.calls > 0 ? node.last_end : process.duration;
    } else if (node.label == format::mpi_call::finalize) {
      until = (node.calls > 0 ? node.last_end : process.duration) - elapsed(node);
    } else if (scope == Scope::inside) {
      rank.mpi += elapsed(node);
    }
  }
  if (!summary_.only_region && !process.forked_from) rank.span += std::max(until - from, Seconds{});
}

RankTotals::RankTotals(Summary& summary, const model::Run& run) : summary_(summary), run_(run) {
  summary.job.number = run.main_job();
}

void RankTotals::add_to_job(const model::Process& process, Gathered& job) {
  Labels& labels = *summary_.labels;
  if (job.ranks.empty()) {
    for (const std::string_view word : process.command) job.command.push_back(labels.keep(word));
  }
  job.hosts.insert(labels.keep(process.host));
  const Seconds start = process.started_unix;
  auto& [from, until] = job.extents.try_emplace(process.execution, start, start).first->second;
  from = std::min(from, start);
  until = std::max(until, start + process.duration);
  // A damaged profile may claim any size.
  if (process.rank)
    job.size =
        std::clamp(process.number_of(format::key::ranks).value_or(0), job.size, format::max_ranks);
  if (const auto family = process.value_of(format::key::mpi_family)) {
    job.uses_mpi = true;
    summary_.job.mpi_family = labels.keep(*family);
  }
  if (const auto cause = why_mpi_is_unseen(process)) {
    job.is_any_mpi_unseen = true;
    add_warning(summary_.warnings, "mpi-unseen", 1,
                fmt::format("The program's MPI calls were not all seen, because {}. Their time "
                            "counts as outside Kokkos, and the report gives no efficiency.",
                            *cause));
  }
}

void RankTotals::add(const model::Process& process) {
  Gathered& job = jobs_[process.job];
  add_to_job(process, job);
  const bool is_main = process.job == summary_.job.number;
  const std::int32_t number = process.rank.value_or(0);
  if (job.ranks.empty() || job.ranks.back().number != number) {
    if (is_main) list_links();
    job.ranks.emplace_back().number = number;
    job.ranks.back().host = summary_.labels->keep(process.host);
  }
  Rank& rank = job.ranks.back();
  add_times(process, rank);
  for (const model::Space& space : process.spaces) {
    std::uint64_t& peak = rank.peak_bytes[summary_.labels->keep(space.name)];
    peak = std::max(peak, space.peak_bytes);
  }
  rank.peak_resident_bytes = std::max(rank.peak_resident_bytes, process.peak_resident_bytes);
  for (const format::Peer& peer : process.peers) {
    rank.sent_messages += peer.sent_messages;
    rank.sent_bytes += peer.sent_bytes;
    rank.received_messages += peer.received_messages;
    rank.received_bytes += peer.received_bytes;
  }
  if (is_main) add_links(process, number);
}

void RankTotals::add_links(const model::Process& process, std::int32_t from) {
  for (const format::Peer& peer : process.peers) {
    if (peer.sent_messages == 0 && peer.accesses == 0) continue;
    Link& link = links_.try_emplace(peer.rank, Link{from, peer.rank}).first->second;
    link.messages += peer.sent_messages;
    link.bytes += peer.sent_bytes;
    link.accesses += peer.accesses;
    link.accessed_bytes += peer.accessed_bytes;
  }
}

void RankTotals::list_links() {
  for (const auto& [to, link] : links_) {
    if (summary_.job.links.size() < most_links) {
      summary_.job.links.push_back(link);
    } else {
      ++links_left_out_;
    }
  }
  links_.clear();
}

Job RankTotals::describe(std::uint32_t number, const Gathered& job) const {
  Job described{number, job.command, job.ranks.size(), job.hosts.size(), {}, {}, {}};
  for (const auto& [execution, extent] : job.extents)
    described.wall += extent.second - extent.first;
  if (job.uses_mpi && !job.is_any_mpi_unseen) described.efficiency = efficiency_of(job.ranks);
  auto present = job.ranks.begin();
  for (std::int32_t rank = 0; !run_.is_one_profile && rank < static_cast<std::int32_t>(job.size);
       ++rank) {
    while (present != job.ranks.end() && present->number < rank) ++present;
    if ((present == job.ranks.end() || present->number != rank) && run_.includes(rank))
      described.missing_ranks.push_back(rank);
  }
  return described;
}

// As when the user profiles only some tasks, or gives each a run of its own.
bool RankTotals::had_no_launcher(std::int32_t rank) const {
  if (!run_.manifest || run_.manifest->ranks.empty() || !run_.unreadable.empty()) return false;
  const auto index = static_cast<std::size_t>(rank);
  return index >= run_.manifest->ranks.size() || !run_.manifest->ranks[index];
}

bool RankTotals::finish() {
  JobSummary& job = summary_.job;
  list_links();
  if (links_left_out_ > 0) {
    add_warning(summary_.warnings, "links-left-out", links_left_out_,
                fmt::format("The communication matrix stops at rank {}, since it has millions of "
                            "entries. --rank shows other rows.",
                            job.links.back().from));
  }
  bool has_all = true;
  for (auto& [number, gathered] : jobs_) {
    const Job described = describe(number, gathered);
    const std::vector<std::int32_t>& missing = described.missing_ranks;
    const bool has_its_own = std::all_of(missing.begin(), missing.end(), [this](std::int32_t rank) {
      return had_no_launcher(rank);
    });
    has_all = has_all && has_its_own;
    if (number != 0) summary_.jobs.push_back(described);
    if (number != job.number) continue;
    job.ranks = std::move(gathered.ranks);
    job.missing_ranks = missing;
    job.efficiency = described.efficiency;
    job.is_partly_profiled = has_its_own && !missing.empty();
  }
  return has_all;
}

std::string ranks_text(std::vector<std::int32_t> ranks) {
  constexpr std::size_t longest = 80;
  std::sort(ranks.begin(), ranks.end());
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    if (text.size() > longest) return fmt::format("{} and {} more", text, ranks.size() - first);
    while (last + 1 < ranks.size() && ranks[last + 1] - 1 == ranks[last]) ++last;
    text += fmt::format("{}{}", first > 0 ? ", " : "", ranks[first]);
    if (last > first) text += fmt::format("..{}", ranks[last]);
  }
  return text;
}

}  // namespace quern::analysis
