# SPDX-License-Identifier: Apache-2.0
quern_add_layer(
  report
  USES quern_analysis quern_text
  SOURCES advice_view.cpp
          causal_view.cpp
          copies_view.cpp
          diff_view.cpp
          events_view.cpp
          first_screen.cpp
          gpu_view.cpp
          html/document.cpp
          html/flame_data.cpp
          html/ranks_data.cpp
          html/run_data.cpp
          html/timeline_data.cpp
          info_view.cpp
          json.cpp
          json_diff.cpp
          json_live.cpp
          json_scaling.cpp
          live_view.cpp
          markdown.cpp
          memory_view.cpp
          printer.cpp
          phrases.cpp
          ranks_view.cpp
          samples_view.cpp
          scaling_view.cpp
          table_view.cpp
          tables_reference.cpp
          timing_views.cpp
          tree_view.cpp
          views.cpp
          waits_view.cpp)
include(html/embed.cmake)
