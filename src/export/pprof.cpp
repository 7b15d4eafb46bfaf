// SPDX-License-Identifier: Apache-2.0
// pprof's protobuf. Its lists may be interleaved, so each string and function is written when it is
// first needed.
#include <map>
#include <protozero/pbf_writer.hpp>

#include "export/formats.hpp"
#include "export/output.hpp"
#include "export/stacks.hpp"
#include "text/text.hpp"

namespace quern::exports {
namespace {

using Message = protozero::pbf_writer;

// The numbers of the fields, message by message.
namespace profile {
enum : std::uint32_t {
  sample_type = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  function = 5,
  string = 6,
  time = 9,
  duration = 10,
  default_sample_type = 14
};
}
namespace value_type {
enum : std::uint32_t { type = 1, unit = 2 };
}
namespace sample {
enum : std::uint32_t { locations = 1, values = 2 };
}
namespace mapping {
enum : std::uint32_t { id = 1, file = 5, has_functions = 7, has_files = 8, has_lines = 9 };
}
namespace location {
enum : std::uint32_t { id = 1, mapping_id = 2, line = 4, function_of_line = 1, number_of_line = 2 };
}
namespace function {
enum : std::uint32_t { id = 1, name = 2, system_name = 3, file = 4 };
}

class PprofWriter {
 public:
  PprofWriter(Output& output, const analysis::Summary& summary) : output_(output) {
    string("");
    for (const Metric& metric : metrics) {
      if (metric.is_sampled && !summary.samples) break;
      ++metric_count_;
      const std::uint64_t name = string(metric.name);
      const std::uint64_t unit = string(metric.unit);
      write(profile::sample_type, [&](Message& type) {
        type.add_uint64(value_type::type, name);
        type.add_uint64(value_type::unit, unit);
      });
    }
    // Without this, pprof looks for the program's file, to find names in.
    const std::uint64_t program = string(program_of(summary));
    write(profile::mapping, [&](Message& entry) {
      entry.add_uint64(mapping::id, 1);
      entry.add_uint64(mapping::file, program);
      for (const auto has : {mapping::has_functions, mapping::has_files, mapping::has_lines})
        entry.add_bool(has, true);
    });
    std::string fields;
    Message whole(fields);
    whole.add_uint64(profile::default_sample_type, string(summary.samples               ? "cpu"
                                                          : summary.device.gpus.empty() ? "time"
                                                                                        : "gpu"));
    whole.add_int64(profile::time, analysis::origin_of(summary).count());
    whole.add_int64(profile::duration, nanoseconds(summary.wall));
    output_.write(fields);
  }

  void add(const Stack& stack) {
    locations_.resize(stack.frames.size());
    locations_.back() = location_of(stack.frames.back());
    if (stack.values == decltype(stack.values){}) return;
    write(profile::sample, [&](Message& entry) {
      entry.add_packed_uint64(sample::locations, locations_.rbegin(), locations_.rend());
      entry.add_packed_uint64(sample::values, stack.values.begin(),
                              stack.values.begin() + metric_count_);
    });
  }

 private:
  template <typename Fill>
  void write(std::uint32_t field, Fill fill) {
    std::string bytes;
    {
      Message whole(bytes);
      Message entry(whole, field);
      fill(entry);
    }
    output_.write(bytes);
  }

  std::uint64_t string(std::string_view text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    std::string bytes;
    if (is_new) Message(bytes).add_string(profile::string, printable(text));
    output_.write(bytes);
    return entry->second;
  }

  std::uint64_t function_of(const Frame& frame) {
    const std::uint64_t name = string(frame.name);
    // pprof strips brackets and what is in them from a name that equals its system name.
    const std::uint64_t label = string(frame.label != frame.name ? frame.label : "");
    const std::uint64_t file = string(frame.file);
    const auto [entry, is_new] = functions_.try_emplace({name, label, file}, functions_.size() + 1);
    const std::uint64_t id = entry->second;
    if (!is_new) return id;
    write(profile::function, [&](Message& added) {
      added.add_uint64(function::id, id);
      added.add_uint64(function::name, name);
      added.add_uint64(function::system_name, label);
      added.add_uint64(function::file, file);
    });
    return id;
  }

  std::uint64_t location_of(const Frame& frame) {
    const std::uint64_t function = function_of(frame);
    const auto [entry, is_new] = lines_.try_emplace({function, frame.line}, lines_.size() + 1);
    const std::uint64_t id = entry->second;
    if (!is_new) return id;
    write(profile::location, [&](Message& added) {
      added.add_uint64(location::id, id);
      added.add_uint64(location::mapping_id, 1);
      Message line(added, location::line);
      line.add_uint64(location::function_of_line, function);
      line.add_uint64(location::number_of_line, frame.line);
    });
    return id;
  }

  Output& output_;
  std::ptrdiff_t metric_count_ = 0;
  std::map<std::string_view, std::uint64_t> strings_;
  std::map<std::array<std::uint64_t, 3>, std::uint64_t> functions_;
  std::map<std::pair<std::uint64_t, std::uint32_t>, std::uint64_t> lines_;
  std::vector<std::uint64_t> locations_;  ///< of the latest stack
};

}  // namespace

void write_pprof(const Job& job) {
  Output output(job.path);
  PprofWriter writer(output, job.summary);
  for_each_stack(job.summary, [&](const Stack& stack) { writer.add(stack); });
  output.close();
}

}  // namespace quern::exports
