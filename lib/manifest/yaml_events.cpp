#include "manifest/yaml_events.hpp"

#include <memory>

#include <yaml.h>

#include "base/text.hpp"

namespace davit::manifest {
namespace {

using Kind = YamlEvent::Kind;

// kubectl reads \' between double quotes as an apostrophe, and libyaml refuses it. Only the parser knows which quotes
// a backslash is in, so this noncharacter takes its place until then.
constexpr std::string_view backslash_stand_in = "\uFDD0";

std::string with_stand_ins(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view next = text.substr(i, 2);
    result += next == "\\'" ? backslash_stand_in : text.substr(i, 1);
    if (next == "\\\\") result += text[++i];
  }
  return result;
}

std::string_view view_of(const yaml_char_t* text) {
  return text == nullptr ? std::string_view() : reinterpret_cast<const char*>(text);
}

std::optional<YamlEvent> translated(const yaml_event_t& event) {
  const auto line = static_cast<int>(event.start_mark.line);
  switch (event.type) {
    case YAML_DOCUMENT_START_EVENT: return {{Kind::document, line}};
    case YAML_ALIAS_EVENT: return {{Kind::alias, line, {}, view_of(event.data.alias.anchor)}};
    case YAML_SEQUENCE_START_EVENT: return {{Kind::list, line, {}, view_of(event.data.sequence_start.anchor)}};
    case YAML_MAPPING_START_EVENT: return {{Kind::map, line, {}, view_of(event.data.mapping_start.anchor)}};
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT: return {{Kind::end, line}};
    case YAML_SCALAR_EVENT: {
      const auto& scalar = event.data.scalar;
      return {{Kind::scalar,
               line,
               {reinterpret_cast<const char*>(scalar.value), scalar.length},
               view_of(scalar.anchor),
               view_of(scalar.tag),
               scalar.style == YAML_PLAIN_SCALAR_STYLE && scalar.tag == nullptr}};
    }
    default: return std::nullopt;
  }
}

YamlSyntaxError error_of(const yaml_parser_t& parser, std::string_view text) {
  if (parser.problem == nullptr) throw std::bad_alloc();
  // A bad character is found ahead of the scanner, and has only an offset.
  const auto line = parser.error == YAML_READER_ERROR
                        ? static_cast<std::size_t>(std::ranges::count(text.substr(0, parser.problem_offset), '\n'))
                        : parser.problem_mark.line;
  return {parser.problem, static_cast<int>(line), parser.context == nullptr ? "" : parser.context,
          static_cast<int>(parser.context_mark.line)};
}

}  // namespace

std::optional<YamlSyntaxError> parse_yaml(std::string_view text, const std::function<void(const YamlEvent&)>& take) {
  const bool substitutes = contains(text, "\\'") && !contains(text, backslash_stand_in);
  const std::string substituted = substitutes ? with_stand_ins(text) : "";
  if (substitutes) text = substituted;

  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> parser_owner(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  for (yaml_event_t raw; yaml_parser_parse(&parser, &raw) != 0;) {
    const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> event_owner(&raw, yaml_event_delete);
    if (raw.type == YAML_STREAM_END_EVENT) return std::nullopt;
    std::optional<YamlEvent> event = translated(raw);
    if (!event) continue;
    std::string restored;
    if (substitutes && event->kind == Kind::scalar) {
      const bool escapes = raw.data.scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE;
      event->text = restored = replace_all(std::string(event->text), backslash_stand_in, escapes ? "" : "\\");
    }
    take(*event);
  }
  return error_of(parser, text);
}

}  // namespace davit::manifest
