# SPDX-License-Identifier: Apache-2.0
quern_add_layer(
  analysis
  USES quern_model quern_text nlohmann_json::nlohmann_json Threads::Threads
  SOURCES advice/advice.cpp
          advice/advice_input.cpp
          advice/allocation_in_loop.cpp
          advice/debug_build.cpp
          advice/growing_memory.cpp
          advice/idle_fences.cpp
          advice/launch_bound.cpp
          advice/near_empty_region.cpp
          advice/needless_initialisation.cpp
          advice/never_freed.cpp
          advice/overlap_at_peak.cpp
          advice/oversubscribed.cpp
          advice/rank_imbalance.cpp
          advice/round_trip.cpp
          advice/serial_time.cpp
          advice/shared_gpu.cpp
          advice/slowing_kernel.cpp
          advice/tiny_copies.cpp
          advice/unbound_threads.cpp
          advice/unlabelled_kernels.cpp
          causal/cycle.cpp
          causal/experiment_totals.cpp
          causal/planner.cpp
          causal/predictions.cpp
          diff/against_history.cpp
          diff/comparison.cpp
          diff/forecast.cpp
          diff/gate.cpp
          diff/race.cpp
           diff/ratios.cpp
          explain/accesses.cpp
          explain/blame.cpp
          explain/control_flow.cpp
          explain/emulator.cpp
          explain/explainer.cpp
          explain/footprint.cpp
          explain/gpu_evidence.cpp
          explain/gpu_verdict.cpp
          explain/reading_totals.cpp
          explain/sample_reader.cpp
          explain/verdict.cpp
          history/findings.cpp
          history/history.cpp
          history/peers.cpp
          history/plain_steps.cpp
          history/steps.cpp
          in_parallel.cpp
          live.cpp
          metric_values.cpp
          metrics.cpp
          names/code_names.cpp
          names/kernel_names.cpp
          names/type_names.cpp
          results/from_benchmarks.cpp
          results/from_report.cpp
          results/json_field.cpp
          results/results.cpp
          results/saved_json.cpp
          samples/hot_spots.cpp
          samples/sample_totals.cpp
          samples/stack_folder.cpp
          scaling.cpp
          selection.cpp
          statistics/distribution.cpp
          statistics/estimates.cpp
          statistics/ridge.cpp
          stable_order.cpp
          summarise.cpp
          tables/calls.cpp
          tables/devices.cpp
          tables/explain.cpp
          tables/job.cpp
          tables/json.cpp
          tables/memory.cpp
          tables/predictions.cpp
          tables/run.cpp
          tables/samples.cpp
          tables/source.cpp
          tables/table.cpp
          tables/trace.cpp
          tables/value.cpp
          time_steps.cpp
          timeline/overview.cpp
          timeline/timeline.cpp
          totals/breakdown.cpp
          totals/cards.cpp
          totals/devices.cpp
          totals/launch_sites.cpp
          totals/memory.cpp
          totals/rank_map.cpp
          totals/ranks.cpp
          totals/subject.cpp
          totals/tally.cpp
          totals/times.cpp
          waits/alignment.cpp
          waits/blame.cpp
          waits/clocks.cpp
          waits/critical_path.cpp
          waits/graph.cpp
          waits/replay.cpp
          waits/streams.cpp
          waits/sweep.cpp
          waits/sync_events.cpp
          waits/waits.cpp
          waits/what_if.cpp
          warnings.cpp)

# Its CMake package would link Zycore too, which the decoder does not use.
find_path(ZYDIS_INCLUDE_DIR Zydis/Decoder.h)
find_library(ZYDIS_LIBRARY Zydis)
set(has_zydis FALSE)
if(ZYDIS_LIBRARY AND EXISTS "${ZYDIS_INCLUDE_DIR}/Zydis/Encoder.h") # which came with version 4
  set(has_zydis TRUE)
  target_sources(quern_analysis PRIVATE explain/x86.cpp)
  target_include_directories(quern_analysis SYSTEM PRIVATE "${ZYDIS_INCLUDE_DIR}")
  target_link_libraries(quern_analysis PRIVATE "${ZYDIS_LIBRARY}")
else()
  target_sources(quern_analysis PRIVATE explain/x86_without_zydis.cpp)
endif()
add_feature_info("Views and loops in --explain" has_zydis "needs Zydis 4")
