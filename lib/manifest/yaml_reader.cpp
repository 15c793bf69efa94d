// Reads one YAML document into JSON. Aliases, merge keys and tags mean what they do to kubectl.

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "manifest/document.hpp"
#include "manifest/scalars.hpp"
#include "manifest/yaml_events.hpp"

namespace davit::manifest {
namespace {

constexpr std::string_view template_hint =
    "This looks like a template that was not rendered. Pass its chart with --chart.";
constexpr std::string_view second_document = "more follows the end of the document";
constexpr std::string_view second_document_hint = "Check the indentation, or put --- between two documents.";

Location location(const Section& section, int line_in_section) {
  return {section.start.file, section.start.line + std::max(0, line_in_section)};
}

// What a value costs to copy, and how deep it goes.
struct Extent {
  std::size_t bytes = 0;
  std::size_t depth = 0;
};

class Builder {
 public:
  Builder(const Section& section, Reading& reading) : section_(section), reading_(reading) {}

  Document document;

  void take(const YamlEvent& event) {
    switch (event.kind) {
      case YamlEvent::Kind::document:
        if (std::exchange(begun_, true)) fail(event.line, std::string(second_document), second_document_hint);
        return;
      case YamlEvent::Kind::scalar: take_scalar(event); return;
      case YamlEvent::Kind::alias: take_alias(event); return;
      case YamlEvent::Kind::list: open(event, Json::array()); return;
      case YamlEvent::Kind::map: open(event, Json::object()); return;
      case YamlEvent::Kind::end: close(); return;
    }
  }

 private:
  struct Collection {
    Json value;
    int line;
    std::string anchor;
    Extent extent{.bytes = sizeof(Json::object_t), .depth = 1};
    std::optional<std::string> key;
    bool merging = false;
    std::set<std::string> merged;
  };

  [[noreturn]] void fail(int line, const std::string& message, std::string_view hint = {}) const {
    throw Error("invalid YAML: " + message, std::string(hint), location(section_, line));
  }
  [[noreturn]] void fail_too_deep(int line) const {
    fail(line, fmt::format("values are nested more than {} deep", max_nesting));
  }

  [[nodiscard]] bool expects_key() const {
    return !open_.empty() && open_.back().value.is_object() && !open_.back().key;
  }

  void count_copy(int line, const Extent& extent) {
    constexpr std::size_t growth = 400;
    constexpr std::size_t most = std::size_t{64} << 20U;
    constexpr std::size_t bytes_per_value = 64;
    copied_ += extent.bytes;
    reading_.values += extent.bytes / bytes_per_value;
    if (copied_ > std::min(most, section_.text.size() * growth)) fail(line, "its aliases expand to too much");
  }

  void take_scalar(const YamlEvent& event) {
    if (expects_key() && event.plain && event.text == "<<") {
      open_.back().merging = true;
      open_.back().key = event.text;
      return;
    }
    add(event.line, event.anchor, scalar(event), {sizeof(Json) + sizeof(std::string) + event.text.size()});
  }

  void take_alias(const YamlEvent& event) {
    const auto found = anchors_.find(event.anchor);
    if (found == anchors_.end())
      fail(event.line, "an alias refers to no anchor before it, or to the value that holds it");
    const auto& [value, extent] = found->second;
    if (open_.size() + extent.depth > max_nesting) fail_too_deep(event.line);
    count_copy(event.line, extent);
    add(event.line, {}, value, extent);
  }

  [[nodiscard]] Json scalar(const YamlEvent& event) const {
    constexpr std::string_view standard = "tag:yaml.org,2002:";
    const auto [kind, line, text, anchor, tag, plain] = event;
    const std::string type(tag.starts_with(standard) ? tag.substr(standard.size()) : "");
    if (type == "binary") {
      const auto bytes = base64_decode(text);
      if (!bytes) fail(line, "a !!binary value is not base64");
      return *bytes;
    }
    if (!plain && !is_among(type, {"int", "float", "bool", "null"})) return text;
    Json value = plain_scalar(text);
    if (value.is_discarded()) fail(line, "JSON has no infinity or NaN", "Put it in quotes if it is meant as text.");
    const bool fits = type.empty() || (type == "bool" ? value.is_boolean()
                                                      : value.is_number() == (type != "null") && !value.is_string());
    if (!fits) fail(line, "a value is not of its tag, !!" + type);
    return value;
  }

  void open(const YamlEvent& event, Json empty) {
    if (expects_key()) fail(event.line, "a map or list stands where a key should");
    if (open_.size() >= max_nesting) fail_too_deep(event.line);
    anchors_.erase(std::string(event.anchor));
    open_.push_back({std::move(empty), event.line, std::string(event.anchor)});
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    add(done.line, done.anchor, std::move(done.value), done.extent);
  }

  void add(int line, std::string_view anchor, Json value, Extent extent) {
    if (!expects_key() && ++reading_.values > max_values) fail(line, "too many values");
    if (!anchor.empty()) {
      count_copy(line, extent);
      anchors_[std::string(anchor)] = {value, extent};
    }
    if (open_.empty()) {
      document.value = std::move(value);
      document.line = location(section_, line).line;
      return;
    }
    Collection& parent = open_.back();
    parent.extent = {parent.extent.bytes + extent.bytes, std::max(parent.extent.depth, extent.depth + 1)};
    if (parent.value.is_array()) {
      if (open_.size() == 2 && open_.front().key == "items") {
        document.item_lines.push_back(location(section_, line).line);
      }
      parent.value.push_back(std::move(value));
    } else if (!parent.key) {
      set_key(parent, line, value);
    } else {
      if (std::exchange(parent.merging, false)) {
        merge(parent, line, value);
      } else {
        parent.value[*parent.key] = std::move(value);
      }
      parent.key.reset();
    }
  }

  // Of two objects that run together only the last would count, and the first would be pruned. kubectl does read
  // kubeconfigs that were joined so.
  void note_repeated(const Json& map, int line, const std::string& key) {
    const bool is_item = open_.size() == 3 && open_.front().key == "items";
    const std::string message = fmt::format("the key {} appears twice", key);
    if ((open_.size() == 1 || is_item) && is_among(key, {"apiVersion", "kind", "metadata"}) &&
        map.contains("apiVersion") && map.contains("kind") && !map.contains("clusters"))
      fail(line, fmt::format("{}: a {} is missing between two objects", message, is_item ? "-" : "---"));
    if (!document.repeated_key) document.repeated_key = {message, location(section_, line), "Keep one of the two."};
    if (reading_.warnings.size() < max_warnings)
      reading_.warnings.push_back({message + "; the last one counts", location(section_, line)});
  }

  void set_key(Collection& map, int line, const Json& key) {
    if (key.is_null() || key.is_structured()) fail(line, "a key is missing, null or not a scalar");
    const std::string name = bare_text(key);
    if (map.value.contains(name) && map.merged.erase(name) == 0) note_repeated(map.value, line, name);
    map.key = name;
  }

  // A merge overrides the keys above it, and in a list of merges the first wins.
  void merge(Collection& map, int line, const Json& source) {
    if (source.is_array()) {
      std::for_each(source.rbegin(), source.rend(), [&](const Json& each) { merge(map, line, each); });
      return;
    }
    if (!source.is_object()) fail(line, "<< needs a map, or a list of maps");
    for_each_member(source, "", [&](const std::string& key, const Json& value) {
      map.value[key] = value;
      map.merged.insert(key);
    });
  }

  const Section& section_;
  Reading& reading_;
  std::vector<Collection> open_;
  std::map<std::string, std::pair<Json, Extent>, std::less<>> anchors_;
  bool begun_ = false;
  std::size_t copied_ = 0;
};

void reject_what_kubectl_rejects(const Section& section) {
  int line = 0;
  for (std::size_t i = 0; i < section.text.size(); ++i) {
    const auto c = static_cast<unsigned char>(section.text[i]);
    if (c == '-' && (i == 0 || section.text[i - 1] == '\n') && section.text.substr(i).starts_with("--- ")) {
      throw Error("invalid YAML: only a comment may follow ---", "", location(section, line));
    }
    if (c == '\n') {
      ++line;
    } else if ((c < 0x20 && c != '\t') || c == 0x7F) {
      throw Error(fmt::format("invalid YAML: the control character 0x{:02x}", c),
                  "Is this a text file, saved as UTF-8?", location(section, line));
    }
  }
}

// The line on which a quote opens that is never closed: the last that begins a value with one and has no other.
int unclosed_quote_line(const std::vector<std::string>& lines) {
  for (std::size_t i = lines.size(); i-- > 0;) {
    for (const char quote : {'"', '\''}) {
      const std::size_t first = lines[i].find(quote);
      const bool opens = first != std::string::npos && (first == 0 || contains(" [{,", lines[i].substr(first - 1, 1)));
      if (opens && std::ranges::count(lines[i], quote) % 2 == 1) return static_cast<int>(i);
    }
  }
  return 0;
}

Diagnostic describe(const YamlSyntaxError& error, const Section& section) {
  const auto at = [&](int line, const std::string& message, std::string_view hint = {}) {
    return Diagnostic{"invalid YAML: " + message, location(section, line), std::string(hint)};
  };
  const bool at_end = error.line >= std::ranges::count(section.text, '\n');
  if (contains(error.context, "quoted scalar") && (at_end || contains(error.problem, "document indicator"))) {
    return at(unclosed_quote_line(split(section.text, '\n')), "a quote is never closed");
  }
  if (contains(error.context, "flow") && at_end) return at(error.context_line, "a bracket is never closed");
  if (contains(error.context, "flow node")) return at(error.line, "a comma too many, or a value is missing");
  if (contains(error.context, "simple key")) {
    return at(error.context_line, "this line is neither a key with its value nor part of the value above",
              "Put a space after the colon, or check the indentation.");
  }
  if (contains(error.problem, "<document start>"))
    return at(error.line, std::string(second_document), second_document_hint);
  return at(error.line, error.problem);
}

// Names the usual causes, which the parser meets only as a symptom.
Diagnostic explain(Diagnostic problem, const Section& section) {
  const std::vector<std::string> lines = split(section.text, '\n');
  const int last = std::max(0, static_cast<int>(lines.size()) - 2);
  const int index = std::min(problem.where.line - section.start.line, last);
  problem.where = location(section, index);
  for (int i = index; i >= std::max(0, index - 1); --i) {
    const std::string& line = lines[static_cast<std::size_t>(i)];
    if (contains(line, "{{")) return {problem.message, location(section, i), std::string(template_hint)};
    if (line.starts_with("```")) {
      return {"invalid YAML: a Markdown code fence", location(section, i), "Remove the lines with ```."};
    }
    if (contains(line.substr(0, line.find_first_not_of(" \xC2\xA0")), "\xC2\xA0") || contains(line, ":\xC2\xA0")) {
      return {"invalid YAML: a no-break space stands for a space", location(section, i),
              "Text copied from a web page has them; replace them."};
    }
    if (contains(line.substr(0, line.find_first_not_of(" \t")), "\t")) {
      return {"invalid YAML: a tab in the indentation", location(section, i), "Indent with spaces."};
    }
  }
  return problem;
}

}  // namespace

void read_yaml(const Section& section, Reading& reading) {
  try {
    reject_what_kubectl_rejects(section);
    Builder builder(section, reading);
    if (const auto error = parse_yaml(section.text, [&](const YamlEvent& event) { builder.take(event); })) {
      reading.problems.push_back(explain(describe(*error, section), section));
    } else if (!builder.document.value.is_null()) {
      reading.documents.push_back(std::move(builder.document));
    }
  } catch (const Error& error) {
    reading.problems.push_back(explain(error.problems().front(), section));
  }
}

}  // namespace davit::manifest
