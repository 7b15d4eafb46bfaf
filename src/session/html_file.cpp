// SPDX-License-Identifier: Apache-2.0
#include "session/html_file.hpp"

#include <fmt/format.h>

#include <fstream>
#include <iostream>
#include <system_error>

#include "export/destination.hpp"
#include "export/output.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace quern::session {
namespace {

constexpr exports::Format html_format{"html",  ".html", exports::Shape::stream, false, "",
                                      nullptr, ""};

std::runtime_error cannot_write(const std::filesystem::path& path, const std::system_error& error) {
  return std::runtime_error(fmt::format("cannot write {}: {}. Name another place with --html.",
                                        path.string(), error.code().message()));
}

// "--html baseline.json" is a slip for a switch, and must not cost the baseline.
bool holds_something_else(const std::filesystem::path& path) {
  if (std::error_code ignored; path.extension() == ".html" || !is_regular_file(path, ignored))
    return false;
  constexpr std::string_view start = "<!DOCTYPE html";
  std::string text(start.size(), '\0');
  return std::ifstream(path).read(text.data(), start.size()).gcount() > 0 && text != start;
}

}  // namespace

void HtmlFile::check(bool has_other_output) const {
  if (!path_) return;
  if (has_other_output && is_standard_output())
    throw std::runtime_error(
        "the page would take the place of the other output. Give --html a file.");
  try {
    const exports::Destination trial(*path_, html_format, "--html");
  } catch (const std::system_error& error) {
    throw cannot_write(*path_, error);
  }
  if (!is_standard_output() && holds_something_else(*path_))
    throw std::runtime_error(fmt::format(
        "{} exists and is not a web page. Give --html another name, such as report.html.",
        path_->string()));
}

void HtmlFile::save(const std::string& page) const try {
  const exports::Destination destination(*path_, html_format, "--html");
  exports::Output output(destination.path_to_write());
  output.write(page);
  output.close();
  destination.commit();
  if (!destination.is_stream())
    std::cerr << printable(fmt::format("Wrote {} ({}). Open it in a browser.", path_->string(),
                                       size_text(page.size()))) +
                     "\n";
} catch (const std::system_error& error) {
  throw cannot_write(*path_, error);
}

}  // namespace quern::session
