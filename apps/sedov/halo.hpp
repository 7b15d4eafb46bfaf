// SPDX-License-Identifier: Apache-2.0
// Fills the ghost rows of a View with rows that other ranks computed. Messages pass through host
// memory, so any MPI will do.
#pragma once

#include <string>
#include <vector>

#include "views.hpp"
#include "world.hpp"

namespace sedov {

/// Which rows go to whom. The rows that arrive are stored one after another, peer by peer.
struct HaloPlan {
  struct Peer {
    int rank;
    int outgoing_rows;  ///< how many
    int incoming_rows;
  };
  std::vector<Peer> peers;
  std::vector<int> outgoing_rows;  ///< peer by peer
  int first_ghost_row = 0;
  int ghost_rows = 0;

  [[nodiscard]] int total_rows() const { return first_ghost_row + ghost_rows; }

  void add_peer(int rank) { peers.push_back({rank, 0, 0}); }

  // These two are about the latest peer.
  void send(int row) {
    outgoing_rows.push_back(row);
    ++peers.back().outgoing_rows;
  }
  /// Gives the ghost row that will hold what arrives.
  int receive() {
    ++peers.back().incoming_rows;
    return first_ghost_row + ghost_rows++;
  }
};

template <int Width>
class Halo {
 public:
  using Rows = Kokkos::View<double * [std::size_t{Width}]>;

  Halo() = default;
  Halo(const std::string& subject, const HaloPlan& plan)
      : subject_(subject), first_ghost_row_(plan.first_ghost_row) {
    if (plan.ghost_rows == 0) return;
    outgoing_rows_ = indices_from("rows of " + subject + " to send", plan.outgoing_rows);
    outgoing_ = zeros<Scalars>("outgoing " + subject, Width * outgoing_rows_.extent_int(0));
    incoming_ = zeros<Scalars>("incoming " + subject, Width * plan.ghost_rows);
    host_outgoing_ = Kokkos::create_mirror_view(outgoing_);
    host_incoming_ = Kokkos::create_mirror_view(incoming_);
    const double* outgoing = host_outgoing_.data();
    double* incoming = host_incoming_.data();
    for (const HaloPlan::Peer& peer : plan.peers) {
      if (peer.incoming_rows == 0) continue;
      swaps_.push_back(
          {peer.rank, outgoing, Width * peer.outgoing_rows, incoming, Width * peer.incoming_rows});
      outgoing += swaps_.back().outgoing_count;
      incoming += swaps_.back().incoming_count;
    }
  }

  void exchange(const Rows& rows, const World& world) const {
    if (swaps_.empty()) return;
    const Phase phase("exchange " + subject_);
    const Indices sources = outgoing_rows_;
    const Scalars outgoing = outgoing_;
    Kokkos::parallel_for(
        "pack " + subject_, over(outgoing.extent_int(0)), KOKKOS_LAMBDA(int index) {
          outgoing(index) = rows(sources(index / Width), index % Width);
        });
    copy_if_apart(host_outgoing_, outgoing_);
    world.swap(swaps_);
    copy_if_apart(incoming_, host_incoming_);
    const Scalars incoming = incoming_;
    const int first = first_ghost_row_;
    Kokkos::parallel_for(
        "unpack " + subject_, over(incoming.extent_int(0)),
        KOKKOS_LAMBDA(int index) { rows(first + index / Width, index % Width) = incoming(index); });
  }

 private:
  using HostScalars = decltype(Kokkos::create_mirror_view(Scalars()));

  // On a CPU a View is its own mirror. Either way, this returns when earlier kernels have finished.
  template <typename To, typename From>
  static void copy_if_apart(const To& to, const From& from) {
    if (to.data() != from.data()) {
      Kokkos::deep_copy(to, from);
    } else {
      wait_for_kernels("wait for the halo");
    }
  }

  std::string subject_;
  int first_ghost_row_ = 0;
  Indices outgoing_rows_;
  Scalars outgoing_;
  Scalars incoming_;
  HostScalars host_outgoing_;
  HostScalars host_incoming_;
  std::vector<Swap> swaps_;
};

}  // namespace sedov
