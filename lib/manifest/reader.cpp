#include "manifest/reader.hpp"

#include <algorithm>
#include <iconv.h>

#include <fmt/core.h>

#include "base/text.hpp"
#include "manifest/json_reader.hpp"
#include "manifest/yaml_reader.hpp"

namespace davit::manifest {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::optional<std::string> from_utf16(std::string bytes) {
  const std::unique_ptr<void, decltype(&iconv_close)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  if (in_left != 0) return std::nullopt;
  text.resize(text.size() - out_left);
  return text;
}

// Like kubectl, this drops the CR of CRLF, ends the last line, and reads a byte that is not UTF-8 as U+FFFD.
std::string normalise(std::string_view bytes, const std::string& file, Diagnostics& warnings) {
  std::string text;
  text.reserve(bytes.size() + 1);
  bool warned = false;
  while (!bytes.empty()) {
    const auto* unusual =
        std::ranges::find_if(bytes, [](char c) { return c == '\r' || static_cast<unsigned char>(c) >= 0x80; });
    text.append(bytes.begin(), unusual);
    bytes = {unusual, bytes.end()};
    if (bytes.empty()) break;
    const std::size_t length = utf8_length(bytes);
    const bool at_line_start = text.empty() || text.back() == '\n';
    if (length == 0) {
      const int line = warned ? 0 : static_cast<int>(std::ranges::count(text, '\n')) + 1;
      if (!warned) {
        warnings.push_back(
            {"this is not UTF-8; such bytes are read as U+FFFD", {file, line}, "Save the file as UTF-8."});
      }
      warned = true;
      text += "\xEF\xBF\xBD";
    } else if (bytes[0] == '\r') {
      if (!bytes.starts_with("\r\n")) text += '\n';
    } else if (!at_line_start || !bytes.starts_with(byte_order_mark)) {
      text += bytes.substr(0, length);
    }
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

bool is_separator(std::string_view line) {
  if (!line.starts_with("---")) return false;
  const std::string_view rest = trim(line.substr(3));
  return rest.empty() || rest.starts_with('#');
}

void read_section(const Section& section, Reading& reading) {
  if (!trim(section.text).starts_with('{')) {
    read_yaml(section, reading);
    return;
  }
  // What opens with a brace is JSON, or else YAML in flow style. If it is neither, it was likelier meant as JSON.
  const auto json_problem = read_json(section, reading);
  if (!json_problem || reading.values > max_values) return;
  const std::size_t known = reading.problems.size();
  read_yaml(section, reading);
  if (reading.problems.size() > known && trim(trim(section.text).substr(1)).starts_with('"')) {
    reading.problems.back() = *json_problem;
  }
}

void read_sections(std::string_view text, const std::string& file, Reading& reading) {
  // Templates leave many documents that hold only a comment.
  constexpr std::size_t most_sections = 4 * max_objects;
  std::size_t sections = 0;
  std::size_t start = 0;
  int start_line = 1;
  int line = 1;
  for (std::size_t at = 0; start < text.size(); ++line) {
    const std::size_t next = at == text.size() ? at : text.find('\n', at) + 1;
    if (at == text.size() || is_separator(text.substr(at, next - at))) {
      const Section section{text.substr(start, at - start), {file, start_line}};
      if (++sections > most_sections) {
        throw Error(fmt::format("the input holds more than {} objects or {} documents", max_objects, most_sections), "",
                    section.start);
      }
      read_section(section, reading);
      if (reading.values > max_values) {
        throw Error(fmt::format("the input holds more than {} values", max_values), "Split it into several apps.",
                    section.start);
      }
      start = next;
      start_line = line + 1;
    }
    at = next;
  }
}

}  // namespace

Reading read_documents(std::string bytes, const std::string& file, std::size_t values) {
  Reading reading{.values = values};
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    auto converted = from_utf16(std::move(bytes));
    if (!converted) return {.problems = {{"the file begins as UTF-16, but is not", {file, 1}, "Save it as UTF-8."}}};
    bytes = std::move(*converted);
  }
  bytes = normalise(bytes, file, reading.warnings);
  read_sections(bytes, file, reading);
  return reading;
}

}  // namespace davit::manifest
