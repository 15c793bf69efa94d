#include "manifest/yaml_reader.hpp"

#include <set>
#include <sstream>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "manifest/scalars.hpp"

namespace davit::manifest {
namespace {

constexpr std::string_view template_hint =
    "This looks like a template that was not rendered. Pipe in the output of helm template.";

Location location(const Section& section, int line_in_section) {
  return {section.start.file, section.start.line + std::max(0, line_in_section)};
}

// yaml-cpp turns the escapes "\_" and "\N" into single Latin-1 bytes. The input is valid UTF-8, so nothing else does.
std::string repaired(const std::string& value) {
  if (value.find_first_of("\xA0\x85") == std::string::npos) return value;
  std::string text;
  for (std::string_view rest = value; !rest.empty();) {
    const std::size_t length = utf8_length(rest);
    if (length == 0) text += '\xC2';
    text += rest.substr(0, std::max<std::size_t>(length, 1));
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

// What a value costs to copy, and how deep it goes.
struct Extent {
  std::size_t bytes = 0;
  std::size_t depth = 0;
};

class Builder : public YAML::EventHandler {
 public:
  Builder(const Section& section, Reading& reading) : section_(section), reading_(reading) {}

  Document document;
  YAML::Mark start;

  void OnDocumentStart(const YAML::Mark& mark) override { start = mark; }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const bool in_list = !open_.empty() && open_.back().value.is_array();
    if (in_list && section_.text.substr(std::min<std::size_t>(mark.pos, section_.text.size())).starts_with(',')) {
      fail(mark, "a comma too many");
    }
    add(mark, anchor, nullptr, {sizeof(Json)});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail(mark, "an alias refers to the value that holds it");
    const auto& [value, extent] = found->second;
    if (open_.size() + extent.depth > max_nesting) fail_too_deep(mark);
    count_copy(mark, extent);
    add(mark, YAML::NullAnchor, value, extent);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (expects_key() && tag == "?" && value == "<<") {
      open_.back().merging = true;
      open_.back().key = value;
      return;
    }
    add(mark, anchor, scalar(mark, tag, value), {sizeof(Json) + sizeof(std::string) + value.size()});
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Json::array());
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Json::object());
  }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    Json value;
    YAML::Mark mark;
    YAML::anchor_t anchor;
    Extent extent{.bytes = sizeof(Json::object_t), .depth = 1};
    std::optional<std::string> key;
    bool merging = false;
    std::set<std::string> merged;
  };

  [[noreturn]] void fail(const YAML::Mark& mark, const std::string& message, std::string_view hint = {}) const {
    throw Error("invalid YAML: " + message, std::string(hint), location(section_, mark.line));
  }
  [[noreturn]] void fail_too_deep(const YAML::Mark& mark) const {
    fail(mark, fmt::format("values are nested more than {} deep", max_nesting));
  }

  [[nodiscard]] bool expects_key() const {
    return !open_.empty() && open_.back().value.is_object() && !open_.back().key;
  }

  void count_copy(const YAML::Mark& mark, const Extent& extent) {
    constexpr std::size_t growth = 400;
    constexpr std::size_t most = std::size_t{64} << 20U;
    constexpr std::size_t bytes_per_value = 64;
    copied_ += extent.bytes;
    reading_.values += extent.bytes / bytes_per_value;
    if (copied_ > std::min(most, section_.text.size() * growth)) fail(mark, "its aliases expand to too much");
  }

  [[nodiscard]] Json scalar(const YAML::Mark& mark, const std::string& tag, const std::string& text) const {
    constexpr std::string_view standard = "tag:yaml.org,2002:";
    const std::string type = tag.starts_with(standard) ? tag.substr(standard.size()) : "";
    if (type == "binary") {
      const auto bytes = base64_decode(text);
      if (!bytes) fail(mark, "a !!binary value is not base64");
      return *bytes;
    }
    if (tag != "?" && !is_among(type, {"int", "float", "bool", "null"})) return repaired(text);
    Json value = plain_scalar(text);
    if (value.is_discarded()) fail(mark, "JSON has no infinity or NaN", "Put it in quotes if it is meant as text.");
    const bool fits = type.empty() || (type == "bool" ? value.is_boolean()
                                                      : value.is_number() == (type != "null") && !value.is_string());
    if (!fits) fail(mark, "a value is not of its tag, !!" + type);
    return value;
  }

  void open(const YAML::Mark& mark, YAML::anchor_t anchor, Json empty) {
    if (expects_key()) fail(mark, "a map or list stands where a key should");
    if (open_.size() >= max_nesting) fail_too_deep(mark);
    open_.push_back({std::move(empty), mark, anchor});
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    add(done.mark, done.anchor, std::move(done.value), done.extent);
  }

  void add(const YAML::Mark& mark, YAML::anchor_t anchor, Json value, Extent extent) {
    if (!expects_key() && ++reading_.values > max_values) fail(mark, "too many values");
    if (anchor != YAML::NullAnchor) {
      count_copy(mark, extent);
      anchors_[anchor] = {value, extent};
    }
    if (open_.empty()) {
      document.value = std::move(value);
      document.line = location(section_, mark.line).line;
      return;
    }
    Collection& parent = open_.back();
    parent.extent = {parent.extent.bytes + extent.bytes, std::max(parent.extent.depth, extent.depth + 1)};
    if (parent.value.is_array()) {
      if (open_.size() == 2 && open_.front().key == "items") {
        document.item_lines.push_back(location(section_, mark.line).line);
      }
      parent.value.push_back(std::move(value));
    } else if (!parent.key) {
      set_key(parent, mark, value);
    } else {
      if (std::exchange(parent.merging, false)) {
        merge(parent, mark, value);
      } else {
        parent.value[*parent.key] = std::move(value);
      }
      parent.key.reset();
    }
  }

  void set_key(Collection& map, const YAML::Mark& mark, const Json& key) {
    if (key.is_null() || key.is_structured()) fail(mark, "a key is missing, null or not a scalar");
    const std::string name = key.is_string() ? text_of(key) : to_json(key);
    if (map.value.contains(name) && map.merged.erase(name) == 0 && reading_.warnings.size() < max_warnings) {
      reading_.warnings.push_back(
          {fmt::format("the key {} appears twice; the last one counts", name), location(section_, mark.line)});
    }
    map.key = name;
  }

  // A merge overrides the keys above it, and in a list of merges the first wins.
  void merge(Collection& map, const YAML::Mark& mark, const Json& source) {
    if (source.is_array()) {
      std::for_each(source.rbegin(), source.rend(), [&](const Json& each) { merge(map, mark, each); });
      return;
    }
    if (!source.is_object()) fail(mark, "<< needs a map, or a list of maps");
    for_each_member(source, "", [&](const std::string& key, const Json& value) {
      map.value[key] = value;
      map.merged.insert(key);
    });
  }

  const Section& section_;
  Reading& reading_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, std::pair<Json, Extent>> anchors_;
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

Diagnostic explain(Diagnostic problem, const Section& section) {
  const std::vector<std::string> lines = split(section.text, '\n');
  const int last = std::max(0, static_cast<int>(lines.size()) - 2);
  const int index = std::min(problem.where.line - section.start.line, last);
  if (contains(problem.message, "document indicator in scalar") || contains(problem.message, "EOF in scalar")) {
    return {"invalid YAML: a quote is never closed", location(section, unclosed_quote_line(lines))};
  }
  problem.where = location(section, index);
  for (int i = index; i >= std::max(0, index - 1) && problem.hint.empty(); --i) {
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
  // yaml-cpp takes a list that opens inside an unclosed one for a key.
  if (const std::string& line = lines[static_cast<std::size_t>(index)];
      contains(problem.message, "where a key should") &&
      std::ranges::count(line, '[') > std::ranges::count(line, ']')) {
    problem.message = "invalid YAML: a bracket is never closed";
  }
  return problem;
}

void parse(const Section& section, Reading& reading) {
  reject_what_kubectl_rejects(section);
  // Without a document after it, yaml-cpp takes the rest of the input as the content of an unclosed quote.
  std::istringstream input(std::string(section.text) + "---\n");
  YAML::Parser parser(input);
  Builder first(section, reading);
  parser.HandleNextDocument(first);
  // Only the empty document added above may follow. Asking once also escapes yaml-cpp's endless loop on a stray comma.
  Builder second(section, reading);
  if (parser.HandleNextDocument(second) && static_cast<std::size_t>(second.start.pos) < section.text.size()) {
    throw Error("invalid YAML: more follows the end of the document",
                "Check the indentation, or put --- between two documents.", location(section, second.start.line));
  }
  if (!first.document.value.is_null()) reading.documents.push_back(std::move(first.document));
}

}  // namespace

void read_yaml(const Section& section, Reading& reading) {
  try {
    parse(section, reading);
  } catch (const YAML::Exception& error) {
    reading.problems.push_back(explain({"invalid YAML: " + error.msg, location(section, error.mark.line)}, section));
  } catch (const Error& error) {
    reading.problems.push_back(explain(error.problems().front(), section));
  }
}

}  // namespace davit::manifest
