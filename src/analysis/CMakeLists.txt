# SPDX-License-Identifier: Apache-2.0
quern_add_layer(
  analysis
  USES quern_model
  SOURCES advice.cpp
          breakdown.cpp
          causal/experiment_totals.cpp
          causal/planner.cpp
          causal/predictions.cpp
          device_totals.cpp
          distribution.cpp
          kernel_names.cpp
          memory_totals.cpp
          rank_totals.cpp
          samples/folder.cpp
          samples/hot_spots.cpp
          samples/sample_totals.cpp
          selection.cpp
          statistics.cpp
          subject.cpp
          summarise.cpp
          tally.cpp
          time_totals.cpp
          timeline.cpp
          type_names.cpp
          scaling.cpp
          waits/alignment.cpp
          waits/blame.cpp
          waits/clocks.cpp
          waits/critical_path.cpp
          waits/graph.cpp
          waits/replay.cpp
          waits/streams.cpp
          waits/sweep.cpp
          waits/trail.cpp
          waits/waits.cpp
          waits/what_if.cpp
          warnings.cpp)
