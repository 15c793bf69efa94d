#include "manifest/field_lines.hpp"

#include "manifest/yaml_events.hpp"
#include "object/field_path.hpp"

namespace davit::manifest {
namespace {

struct OpenCollection {
  std::string path;
  bool is_map = false;
  std::size_t count = 0;  // Of its items, or of its keys and values.
  std::string member;     // The path of the value that follows the last key.
};

}  // namespace

FieldLines::FieldLines(Location object) : object_(std::move(object)) {
  using Kind = YamlEvent::Kind;
  if (object_.document.text.empty()) return;
  std::vector<OpenCollection> open;
  bool begun = false;
  // Whatever follows an error in the text gets the object's own line.
  parse_yaml(object_.document.text, [&](const YamlEvent& event) {
    const int line = object_.document.first_line + event.line;
    if (open.empty()) {
      if (event.kind == Kind::map && line >= object_.line && !std::exchange(begun, true)) open.push_back({"", true});
      return;
    }
    if (event.kind == Kind::end) {
      open.pop_back();
      return;
    }
    OpenCollection& parent = open.back();
    const std::size_t position = parent.count++;
    if (!parent.is_map || position % 2 == 0) {
      parent.member = (parent.path.empty() ? "" : parent.path + ".") +
                      (parent.is_map ? std::string(event.text) : std::to_string(position));
      lines_[parent.member] = line;
    }
    if (event.plain && parent.is_map && position % 2 == 1) scalars_[parent.member] = event.text;
    if (event.kind == Kind::map || event.kind == Kind::list) open.push_back({parent.member, event.kind == Kind::map});
  });
}

std::string FieldLines::text_of(std::string_view field) const {
  const auto found = scalars_.find(with_dots_only(field));
  return found == scalars_.end() ? "" : found->second;
}

Location FieldLines::of(std::string_view field) const {
  std::string path = with_dots_only(field);
  while (!lines_.contains(path) && path.find('.') != std::string::npos) path.resize(path.rfind('.'));
  return {object_.file, lines_.contains(path) ? lines_.at(path) : object_.line};
}

}  // namespace davit::manifest
