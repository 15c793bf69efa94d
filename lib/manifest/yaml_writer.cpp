#include "manifest/yaml_writer.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "manifest/scalars.hpp"

namespace davit::manifest {
namespace {

// YAML refuses some characters raw, and others would mislead whoever reads it. Returns the one that opens `text`, or 0.
unsigned unsafe_character(std::string_view text) {
  if (text.starts_with('\x7F')) return 0x7F;
  for (const auto& [bytes, character] : {std::pair{"\uFEFF", 0xFEFFU}, {"\uFFFE", 0xFFFEU}, {"\uFFFF", 0xFFFFU}}) {
    if (text.starts_with('\xEF') && text.starts_with(bytes)) return character;
  }
  return unicode_control(text);
}

bool needs_escapes(std::string_view text, std::string_view allowed) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool control = static_cast<unsigned char>(text[i]) < 0x20 && !contains(allowed, text.substr(i, 1));
    if (control || unsafe_character(text.substr(i)) != 0) return true;
  }
  return false;
}

bool is_plain(const std::string& text, bool in_flow) {
  if (!plain_scalar(text).is_string() || needs_escapes(text, "") || text != trim(text) ||
      is_among(text, {"<<", "=", "-"})) {
    return false;
  }
  const bool opens_syntax = contains("?:,[]{}#&*!|>'\"%@`", text.substr(0, 1)) || text.starts_with("- ") ||
                            text.starts_with("---") || text.starts_with("...");
  return !opens_syntax && !contains(text, ": ") && !contains(text, " #") && !text.ends_with(':') &&
         (!in_flow || text.find_first_of(",[]{}?") == std::string::npos);
}

std::string flow(const Json& value, bool nested) {
  if (value.is_string() && is_plain(text_of(value), nested)) return text_of(value);
  if (!value.is_structured()) return to_yaml_safe_json(value);
  std::vector<std::string> parts;
  for (const Json& item : list_at(value, "")) parts.push_back(flow(item, true));
  for_each_member(value, "", [&](const std::string& key, const Json& below) {
    parts.push_back(flow(key, true) + ": " + flow(below, true));
  });
  return value.is_array() ? "[" + join(parts, ", ") + "]" : "{" + join(parts, ", ") + "}";
}

bool fits_literal_block(const std::string& text) {
  return contains(text, "\n") && !needs_escapes(text, "\n") && !contains(" \n", text.substr(0, 1)) &&
         !text.ends_with("\n\n") && !contains(text, " \n") && !text.ends_with(' ');
}

// `out` stands where the value begins, and further lines get `indent`.
void write(std::string& out, const Json& value, const std::string& indent) {
  if (fits_literal_block(text_of(value))) {
    std::vector<std::string> lines = split(text_of(value), '\n');
    out += lines.back().empty() ? "|\n" : "|-\n";
    if (lines.back().empty()) lines.pop_back();
    for (const std::string& line : lines) {
      out += line.empty() ? "\n" : fmt::format("{}{}\n", indent.empty() ? "  " : indent, line);
    }
    return;
  }
  if (!value.is_structured() || value.empty()) {
    out += flow(value, false) + "\n";
    return;
  }
  bool first = true;
  const auto begin_entry = [&] { out += std::exchange(first, false) ? "" : indent; };
  for (const Json& item : list_at(value, "")) {
    begin_entry();
    out += "- ";
    write(out, item, indent + "  ");
  }
  const auto write_member = [&](const std::string& key, const Json& below) {
    begin_entry();
    const std::string deeper = below.is_array() ? indent : indent + "  ";
    out += flow(key, false) + (below.is_structured() && !below.empty() ? ":\n" + deeper : ": ");
    write(out, below, deeper);
  };
  // What names a thing comes first, as people write it.
  const auto leads = [](std::string_view key) { return is_among(key, {"apiVersion", "kind", "metadata", "name"}); };
  for (const bool leading : {true, false}) {
    for_each_member(value, "", [&](const std::string& key, const Json& below) {
      if (leads(key) == leading) write_member(key, below);
    });
  }
}

}  // namespace

std::string to_yaml(const Json& value) {
  std::string out;
  write(out, value, "");
  return out;
}

std::string to_flow_yaml(const Json& value) { return flow(value, false); }

std::string to_yaml_safe_json(const Json& value) {
  std::string json = to_json(value);
  if (json.find_first_of("\x7F\xC2\xD8\xE2\xEF") == std::string::npos) return json;
  std::string safe;
  for (std::string_view rest = json; !rest.empty();) {
    const unsigned character = unsafe_character(rest);
    const std::size_t length = std::max<std::size_t>(utf8_length(rest), 1);
    safe += character != 0 ? fmt::format("\\u{:04x}", character) : std::string(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  return safe;
}

}  // namespace davit::manifest
