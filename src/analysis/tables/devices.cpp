// SPDX-License-Identifier: Apache-2.0
// The tables of traced GPUs.
#include "analysis/tables/declarations.hpp"

namespace quern::analysis {
namespace {

using namespace column;

constexpr Column overlap_column =
    sum("overlapped_s", Unit::seconds, "The time beside other work on the GPU");

void describe_gpu(Row& row, const Summary& /*summary*/, const Gpu& gpu) {
  row.add(id("id", "The row's number").not_in_json(), row.number());
  row.add(id("rank", "The rank that used it"), gpu.rank.value_or(0));
  row.add(text("host", "The name of its host"), gpu.host);
  row.add(id("pid", "The process that used it"), gpu.pid);
  row.add(id("number", "Its number in that process"), gpu.device.number);
  row.add(text("name", "Its model"), gpu.device.name);
  row.add(time("wall_s", "The wall time of the process"), gpu.wall);
  row.add(sum("busy_s", Unit::seconds, "The time with any work"), gpu.device.busy);
  row.add(sum("overlapped_s", Unit::seconds, "The time with several pieces of work at once"),
          gpu.device.overlapped);
  row.add(text("uuid", "The card's identity, the same in every process"), or_null(gpu.uuid));
  row.add(detail("sharers", Unit::count, "The processes that took turns on it, or 1"), gpu.sharers);
  row.nest(
      {"streams", "The streams of each GPU"}, gpu.device.streams,
      [&](Row& inner, const model::Stream& stream) {
        inner.add(id("gpu", "An `id` of `gpus`").not_in_json(), row.number());
        inner.add(
            id("stream", "The driver's id, or null for all those past the limit").in_json("id"),
            stream.id);
        inner.add(sum("launches", Unit::count, "Its pieces of work"), stream.launches);
        inner.add(time("total_s", "Their time"), stream.total);
        inner.add(overlap_column, stream.overlapped);
      });
}

void describe_work(Row& row, const Summary& /*summary*/, const DeviceWork& work) {
  row.add(text("name", "A short name for people"), work.name);
  row.add(text("kind", "`device-kernel`, `device-copy` or `device-fill`"),
          format::name_of(work.kind));
  row.add(text("label", "A kernel's symbol, or a copy's direction"), work.symbol);
  row.add_if(work.owner_kind.has_value(), [&] {
    row.add(text("owner", "The label of the call that launched it"), work.owner_label);
    row.add(text("owner_kind", "The kind of that call"),
            format::name_of(or_blank(work.owner_kind)));
  });
  row.add(cost("bytes", Unit::bytes, "Copied or filled"), work.bytes);
  row.add(overlap_column, work.overlapped);
  describe_timing(row, work.timing);
  row.add_if(work.kind == Kind::device_kernel, [&] {
    row.add(detail("grid", Unit::list, "The blocks of its longest launch, in three dimensions"),
            Value::list_of(work.shape.grid));
    row.add(detail("block", Unit::list, "The threads of each block"),
            Value::list_of(work.shape.block));
    row.add(detail("registers", Unit::count, "Of each thread"), work.shape.registers);
    row.add(detail("shared_bytes", Unit::bytes, "The shared memory of each block"),
            work.shape.shared_bytes);
    row.add(flag("shapes_differ", "Whether other launches had another shape"), work.shapes_differ);
  });
}

void describe_idle_time(Row& row, const Summary& /*summary*/, const IdleCause& cause) {
  row.add(id("node", "Where the host was: an `id` of `tree`, or 0").in_json("id"),
          id_of(cause.path));
  row.add(text("device_call", "The driver's function that it was in there"),
          or_null(cause.device_call));
  row.add(time("total_s", "The time for which a GPU had no work"), cause.time);
}

}  // namespace

void add_device_tables(std::vector<Table>& tables) {
  tables.insert(
      tables.end(),
      {
          table_of(
              {"gpus", "Each traced GPU, as each process used it"},
              [](const Summary& summary) -> auto& { return summary.device.gpus; }, describe_gpu),
          table_of(
              {"device_work", "What the GPUs ran for each call; its times are those on the GPU",
               "name kind owner calls total_s median_s bytes label "},
              [](const Summary& summary) -> auto& { return summary.device.work; }, describe_work),
          table_of(
              {"device_idle", "Where the host was while a GPU was idle"},
              [](const Summary& summary) -> auto& { return summary.device.idle; },
              describe_idle_time),
      });
}

}  // namespace quern::analysis
