// SPDX-License-Identifier: Apache-2.0
// The MPI functions that the recorder stands in front of. Adding one is adding a row.
//
// A row has the name, a letter for each argument, what the call does, the other forms that it has,
// and for a collective which one it is. The letters are of the arguments that matter:
//
//   C  communicator or window    c     count                         t  its datatype
//   N  where a new one goes      V, T  arrays of those               b  buffer that may be in place
//   F  where one to free is      u, W  count, or counts, to receive  v, U  their datatypes
//   p  destination or target     g     tag                           r  root
//   s  source                    S     status or statuses            f  flag: whether it happened
//   R  where a request goes      n, Q  number of requests, requests  i  index of the one completed
//                                o, I  number completed, indices
#pragma once

#include "recorder/mpi/function.hpp"

namespace quern::recorder::mpi {
namespace table {

using format::Collective;

inline constexpr unsigned large = 1;        ///< MPI_Bcast_c
inline constexpr unsigned nonblocking = 2;  ///< MPI_Ibcast
inline constexpr unsigned persistent = 4;   ///< MPI_Bcast_init
inline constexpr unsigned all = large | nonblocking | persistent;

struct Row {
  std::string_view name;
  std::string_view letters;
  Action action = Action::time;
  unsigned forms = 0;
  Collective collective = Collective::other;
};

// clang-format off
inline constexpr std::array rows{
    Row{"Init",             "..",   Action::init},
    Row{"Init_thread",      "....", Action::init},
    Row{"Finalize",         "",     Action::finalize},
    Row{"Abort",            "..",   Action::abort},
    Row{"Session_init",     "..."},
    Row{"Session_finalize", "."},

    Row{"Send",              ".ctpgC",       Action::send, all},
    Row{"Bsend",             ".ctpgC",       Action::send, all},
    Row{"Rsend",             ".ctpgC",       Action::send, all},
    Row{"Ssend",             ".ctpgC",       Action::send, all},
    Row{"Recv",              "...s.CS",      Action::receive, all},
    Row{"Sendrecv",          ".ctpg...s.CS", Action::send_and_receive, large | nonblocking},
    Row{"Sendrecv_replace",  ".ctpgs.CS",    Action::send_and_receive, large | nonblocking},
    Row{"Probe",             "s.CS",         Action::probe},
    Row{"Iprobe",            "s.CfS",        Action::probe},
    Row{"Mprobe",            "s.C.S",        Action::receive},
    Row{"Improbe",           "s.Cf.S",       Action::receive},
    Row{"Mrecv",             ".....",        Action::time, large},
    Row{"Imrecv",            "....R",        Action::start_other, large},
    Row{"Psend_init",        "........R",    Action::start_other},
    Row{"Precv_init",        "........R",    Action::start_other},
    Row{"Pready",            ".."},
    Row{"Pready_range",      "..."},
    Row{"Pready_list",       "..."},
    Row{"Parrived",          "..."},
    Row{"Buffer_detach",     "..",           Action::time, large},

    Row{"Start",              "Q",     Action::start},
    Row{"Startall",           "nQ",    Action::start},
    Row{"Wait",               "QS",    Action::complete},
    Row{"Waitall",            "nQS",   Action::complete},
    Row{"Waitany",            "nQiS",  Action::complete},
    Row{"Waitsome",           "nQoIS", Action::complete},
    Row{"Test",               "QfS",   Action::complete},
    Row{"Testall",            "nQfS",  Action::complete},
    Row{"Testany",            "nQifS", Action::complete},
    Row{"Testsome",           "nQoIS", Action::complete},
    Row{"Request_free",       "Q",     Action::free_request},
    Row{"Request_get_status", "..."},

    Row{"Barrier",              "C",         Action::collective, all & ~large, Collective::barrier},
    Row{"Bcast",                ".ctrC",     Action::collective, all, Collective::broadcast},
    Row{"Gather",               "bct.uvrC",  Action::collective, all, Collective::gather},
    Row{"Gatherv",              "bct.W.vrC", Action::collective, all, Collective::gatherv},
    Row{"Scatter",              ".ct...rC",  Action::collective, all, Collective::scatter},
    Row{"Scatterv",             ".V.t...rC", Action::collective, all, Collective::scatterv},
    Row{"Allgather",            "bct.uvC",   Action::collective, all, Collective::allgather},
    Row{"Allgatherv",           "bct.W.vC",  Action::collective, all, Collective::allgatherv},
    Row{"Alltoall",             "bct.uvC",   Action::collective, all, Collective::alltoall},
    Row{"Alltoallv",            "bV.t.W.vC", Action::collective, all, Collective::alltoallv},
    Row{"Alltoallw",            "bV.T.W.UC", Action::collective, all, Collective::alltoallw},
    Row{"Reduce",               "..ct.rC",   Action::collective, all, Collective::reduce},
    Row{"Allreduce",            "..ct.C",    Action::collective, all, Collective::allreduce},
    Row{"Scan",                 "..ct.C",    Action::collective, all, Collective::scan},
    Row{"Exscan",               "..ct.C",    Action::collective, all, Collective::exscan},
    Row{"Reduce_scatter",       "..Vt.C",    Action::collective, all, Collective::reduce_scatter},
    Row{"Reduce_scatter_block", "..ct.C",    Action::collective, all, Collective::reduce_scatter_block},
    Row{"Neighbor_allgather",   "......C",   Action::collective, all},
    Row{"Neighbor_allgatherv",  ".......C",  Action::collective, all},
    Row{"Neighbor_alltoall",    "......C",   Action::collective, all},
    Row{"Neighbor_alltoallv",   "........C", Action::collective, all},
    Row{"Neighbor_alltoallw",   "........C", Action::collective, all},

    Row{"Comm_dup",                     "CN",         Action::duplicate},
    Row{"Comm_dup_with_info",           "C.N",        Action::duplicate},
    Row{"Comm_idup",                    "CNR",        Action::duplicate},
    Row{"Comm_idup_with_info",          "C.NR",       Action::duplicate},
    Row{"Comm_create",                  "C.N",        Action::derive},
    Row{"Comm_split",                   "C..N",       Action::derive},
    Row{"Comm_split_type",              "C...N",      Action::derive},
    Row{"Cart_create",                  "C....N",     Action::derive},
    Row{"Cart_sub",                     "C.N",        Action::derive},
    Row{"Graph_create",                 "C....N",     Action::derive},
    Row{"Dist_graph_create",            "C.......N",  Action::derive},
    Row{"Dist_graph_create_adjacent",   "C........N", Action::derive},
    Row{"Intercomm_merge",              "C.N",        Action::derive},
    Row{"Comm_create_group",            "...N",       Action::gather_members},
    Row{"Intercomm_create",             ".....N",     Action::gather_members},
    Row{"Comm_free",                    "F",          Action::free_handle},
    Row{"Comm_disconnect",              "F",          Action::free_handle},
    Row{"Comm_create_from_group",       "....."},
    Row{"Intercomm_create_from_groups", "........"},
    Row{"Comm_spawn",                   "........"},
    Row{"Comm_spawn_multiple",          "........."},
    Row{"Comm_accept",                  "....."},
    Row{"Comm_connect",                 "....."},
    Row{"Comm_join",                    ".."},

    Row{"Win_create",          "....CN",        Action::make_window, large},
    Row{"Win_allocate",        "...C.N",        Action::make_window, large},
    Row{"Win_allocate_shared", "...C.N",        Action::make_window, large},
    Row{"Win_create_dynamic",  ".CN",           Action::make_window},
    Row{"Win_free",            "F",             Action::free_window},
    Row{"Win_fence",           ".C",            Action::fence},
    Row{"Put",                 "...p.ctC",      Action::access, large},
    Row{"Get",                 "...p.ctC",      Action::access, large},
    Row{"Accumulate",          "...p.ct.C",     Action::access, large},
    Row{"Get_accumulate",      "......p.ct.C",  Action::access, large},
    Row{"Rput",                "...p.ctCR",     Action::access, large},
    Row{"Rget",                "...p.ctCR",     Action::access, large},
    Row{"Raccumulate",         "...p.ct.CR",    Action::access, large},
    Row{"Rget_accumulate",     "......p.ct.CR", Action::access, large},
    Row{"Fetch_and_op",        "..tp..C",       Action::access},
    Row{"Compare_and_swap",    "...tp.C",       Action::access},
    Row{"Win_lock",            "...."},
    Row{"Win_lock_all",        ".."},
    Row{"Win_unlock",          ".."},
    Row{"Win_unlock_all",      "."},
    Row{"Win_flush",           ".."},
    Row{"Win_flush_all",       "."},
    Row{"Win_flush_local",     ".."},
    Row{"Win_flush_local_all", "."},
    Row{"Win_post",            "..."},
    Row{"Win_start",           "..."},
    Row{"Win_complete",        "."},
    Row{"Win_wait",            "."},
    Row{"Win_test",            ".."},
    Row{"Win_sync",            "."},

    // Files are timed so that the messages which MPI sends for them are not the program's.
    Row{"File_open",                "....."},
    Row{"File_close",               "."},
    Row{"File_delete",              ".."},
    Row{"File_sync",                "."},
    Row{"File_set_view",            "......"},
    Row{"File_set_size",            ".."},
    Row{"File_set_info",            ".."},
    Row{"File_set_atomicity",       ".."},
    Row{"File_preallocate",         ".."},
    Row{"File_seek_shared",         "..."},
    Row{"File_get_position_shared", ".."},
    Row{"File_read",                ".....",  Action::time, large},
    Row{"File_write",               ".....",  Action::time, large},
    Row{"File_read_all",            ".....",  Action::time, large},
    Row{"File_write_all",           ".....",  Action::time, large},
    Row{"File_read_at",             "......", Action::time, large},
    Row{"File_write_at",            "......", Action::time, large},
    Row{"File_read_at_all",         "......", Action::time, large},
    Row{"File_write_at_all",        "......", Action::time, large},
    Row{"File_read_shared",         ".....",  Action::time, large},
    Row{"File_write_shared",        ".....",  Action::time, large},
    Row{"File_read_ordered",        ".....",  Action::time, large},
    Row{"File_write_ordered",       ".....",  Action::time, large},
    Row{"File_iread",               "....R",  Action::start_other, large},
    Row{"File_iwrite",              "....R",  Action::start_other, large},
    Row{"File_iread_all",           "....R",  Action::start_other, large},
    Row{"File_iwrite_all",          "....R",  Action::start_other, large},
    Row{"File_iread_at",            ".....R", Action::start_other, large},
    Row{"File_iwrite_at",           ".....R", Action::start_other, large},
    Row{"File_iread_at_all",        ".....R", Action::start_other, large},
    Row{"File_iwrite_at_all",       ".....R", Action::start_other, large},
    Row{"File_iread_shared",        "....R",  Action::start_other, large},
    Row{"File_iwrite_shared",       "....R",  Action::start_other, large},
    Row{"File_read_all_begin",      "....",   Action::time, large},
    Row{"File_write_all_begin",     "....",   Action::time, large},
    Row{"File_read_at_all_begin",   ".....",  Action::time, large},
    Row{"File_write_at_all_begin",  ".....",  Action::time, large},
    Row{"File_read_ordered_begin",  "....",   Action::time, large},
    Row{"File_write_ordered_begin", "....",   Action::time, large},
    Row{"File_read_all_end",        "..."},
    Row{"File_write_all_end",       "..."},
    Row{"File_read_at_all_end",     "..."},
    Row{"File_write_at_all_end",    "..."},
    Row{"File_read_ordered_end",    "..."},
    Row{"File_write_ordered_end",   "..."},
};
// clang-format on

constexpr bool has_form(const Row& row, unsigned form) {
  return (form & ~row.forms) == 0 && (form & ~large) != (nonblocking | persistent);
}

constexpr Function function_of(const Row& row, unsigned form) {
  Function function;
  function.action = row.action;
  function.collective = row.collective;
  function.has_large_counts = (form & large) != 0;

  const char initial = static_cast<char>(row.name.front() - 'A' + 'a');
  function.add_to_name((form & nonblocking) != 0 ? "PMPI_I" : "PMPI_");
  function.add_to_name((form & nonblocking) != 0 ? std::string_view(&initial, 1)
                                                 : row.name.substr(0, 1));
  function.add_to_name(row.name.substr(1));
  function.add_to_name((form & persistent) != 0 ? "_init" : "");
  function.add_to_name(function.has_large_counts ? "_c" : "");

  if ((form & ~large) == 0) {
    function.add_arguments(row.letters);
    return function;
  }
  // A request takes the place of a status. Before it, a persistent collective takes an MPI_Info.
  const bool is_collective = row.action == Action::collective;
  function.add_arguments(row.letters.substr(0, row.letters.find('S')));
  function.add_arguments((form & persistent) != 0 && is_collective ? ".R" : "R");
  if ((form & persistent) != 0) {
    function.action = is_collective                ? Action::prepare_collective
                      : row.action == Action::send ? Action::prepare_send
                                                   : Action::prepare_receive;
  }
  return function;
}

template <typename Visit>
constexpr void for_each_form(Visit visit) {
  for (const Row& row : rows) {
    for (unsigned form = 0; form <= all; ++form) {
      if (has_form(row, form)) visit(row, form);
    }
  }
}

constexpr std::size_t count_functions() {
  std::size_t count = 0;
  for_each_form([&](const Row& /*row*/, unsigned /*form*/) { ++count; });
  return count;
}

constexpr auto list_functions() {
  std::array<Function, count_functions()> functions{};
  std::size_t index = 0;
  for_each_form(
      [&](const Row& row, unsigned form) { functions.at(index++) = function_of(row, form); });
  return functions;
}

}  // namespace table

inline constexpr auto functions = table::list_functions();

}  // namespace quern::recorder::mpi
