// SPDX-License-Identifier: Apache-2.0
#include "export/formats.hpp"

#ifdef QUERN_HAS_PROTOZERO
#define QUERN_WITH_PROTOZERO(write) (write)
#else
#define QUERN_WITH_PROTOZERO(write) nullptr
#endif

#ifdef QUERN_HAS_OTF2
#define QUERN_WITH_OTF2(write) (write)
#else
#define QUERN_WITH_OTF2(write) nullptr
#endif

namespace quern::exports {

const std::vector<Format>& formats() {
  static const std::vector<Format> all{
      {"perfetto", ".pftrace", Shape::stream, true, "protozero",
       QUERN_WITH_PROTOZERO(write_perfetto), "Open it at https://ui.perfetto.dev"},
      {"chrome", ".json", Shape::stream, true, "", write_chrome,
       "Open it at https://ui.perfetto.dev or chrome://tracing"},
      {"cube", ".cubex", Shape::file, false, "", write_cube, "Next: cube {}"},
      {"otf2", "-otf2", Shape::archive, true, "OTF2", QUERN_WITH_OTF2(write_otf2),
       "Next: vampir {}"},
      {"pprof", ".pprof", Shape::stream, false, "protozero", QUERN_WITH_PROTOZERO(write_pprof),
       "Next: pprof -top {}"},
      {"folded", ".folded", Shape::stream, false, "", write_folded,
       "Next: flamegraph.pl {} > flames.svg"},
      {"hatchet", ".hatchet.json", Shape::stream, false, "", write_hatchet,
       "Read it with hatchet.GraphFrame.from_caliper."},
      {"csv", ".csv", Shape::stream, false, "", write_csv, "--table chooses another table."},
      {"sqlite", ".sqlite", Shape::file, false, "", write_sqlite, "Next: sqlite3 {} .schema"},
      {"kp", ".dat", Shape::stream, false, "", write_kp, "Next: kp_reader {}"},
      {"coz", ".coz", Shape::stream, false, "", write_coz,
       "Open it in the viewer that coz plot starts."},
  };
  return all;
}

const Format& pack_format() {
  static const Format pack{"pack", ".tar.zst", Shape::stream,          false,
                           "",     write_pack, "Next: quern report {}"};
  return pack;
}

}  // namespace quern::exports
