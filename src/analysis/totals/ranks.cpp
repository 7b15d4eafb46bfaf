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

std::optional<Efficiency> efficiency_of(const JobSummary& job) {
  Seconds useful{};
  Seconds most_useful{};
  Seconds longest{};
  for (const Rank& rank : job.ranks) {
    useful += rank.useful();
    most_useful = std::max(most_useful, rank.useful());
    longest = std::max(longest, rank.span);
  }
  if (job.ranks.size() < 2 || job.mpi_family.empty() || !(most_useful > Seconds{}))
    return std::nullopt;
  return Efficiency{useful / static_cast<double>(job.ranks.size()) / most_useful,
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

void RankTotals::add(const model::Process& process) {
  JobSummary& job = summary_.job;
  const std::int32_t number = process.rank.value_or(0);
  if (job.ranks.empty() || job.ranks.back().number != number) {
    list_links();
    job.ranks.emplace_back().number = number;
    job.ranks.back().host = summary_.labels->keep(process.host);
  }
  Rank& rank = job.ranks.back();
  add_times(process, rank);
  if (const auto cause = why_mpi_is_unseen(process)) {
    is_any_mpi_unseen_ = true;
    add_warning(summary_.warnings, "mpi-unseen", 1,
                fmt::format("The program's MPI calls were not all seen, because {}. Their time "
                            "counts as outside Kokkos, and the report gives no efficiency.",
                            *cause));
  }
  for (const model::Space& space : process.spaces) {
    std::uint64_t& peak = rank.peak_bytes[summary_.labels->keep(space.name)];
    peak = std::max(peak, space.peak_bytes);
  }
  rank.peak_resident_bytes = std::max(rank.peak_resident_bytes, process.peak_resident_bytes);
  if (const auto family = process.value_of(format::key::mpi_family))
    job.mpi_family = summary_.labels->keep(*family);
  // A damaged profile may claim any size.
  job_size_ =
      std::clamp(process.number_of(format::key::ranks).value_or(0), job_size_, format::max_ranks);

  for (const format::Peer& peer : process.peers) {
    rank.sent_messages += peer.sent_messages;
    rank.sent_bytes += peer.sent_bytes;
    rank.received_messages += peer.received_messages;
    rank.received_bytes += peer.received_bytes;
    if (peer.sent_messages == 0 && peer.accesses == 0) continue;
    Link& link = links_.try_emplace(peer.rank, Link{number, peer.rank}).first->second;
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

void RankTotals::finish(const model::Run& run) {
  JobSummary& job = summary_.job;
  list_links();
  if (links_left_out_ > 0) {
    add_warning(summary_.warnings, "links-left-out", links_left_out_,
                fmt::format("The communication matrix stops at rank {}, since it has millions of "
                            "entries. --rank shows other rows.",
                            job.links.back().from));
  }
  if (!is_any_mpi_unseen_) job.efficiency = efficiency_of(job);
  auto present = job.ranks.begin();
  for (std::int32_t number = 0;
       !run.is_one_profile && number < static_cast<std::int32_t>(job_size_); ++number) {
    while (present != job.ranks.end() && present->number < number) ++present;
    if ((present == job.ranks.end() || present->number != number) && run.includes(number))
      job.missing_ranks.push_back(number);
  }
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
