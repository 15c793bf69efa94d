#include "manifest/yaml_writer.hpp"

#include <fmt/core.h>
#include <re2/re2.h>
#include <yaml-cpp/emitter.h>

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

// yaml-cpp writes an unsafe character raw, and turns a noncharacter such as U+FDD0 into U+FFFD.
bool is_beyond_emitter(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    const bool ends_plane = utf8_length(text) == 4 && is_among(text.substr(2, 2), {"\xBF\xBE", "\xBF\xBF"});
    if (unsafe_character(text) != 0 || text.starts_with("\xEF\xB7") || ends_plane) return true;
  }
  return false;
}

// yaml-cpp quotes what would break the syntax, but not what YAML 1.1 reads as another type or as a marker.
bool reads_as_something_else(const std::string& text) {
  // kustomize and helmfile read this as a time, and write it back in another form.
  static const RE2 date(R"(\d{4}-\d\d?-\d\d?([Tt ].*)?)", RE2::Latin1);
  return !plain_scalar(text).is_string() || (text.size() > 7 && text[4] == '-' && RE2::FullMatch(text, date)) ||
         is_among(text, {"<<", "="}) || contains("?:", text.substr(0, 1)) || text.starts_with("---") ||
         text.starts_with("...");
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < 0x20 && c != '\n'; });
}

bool fits_literal_block(const std::string& text) {
  return contains(text, "\n") && !has_control_character(text) && !is_beyond_emitter(text) &&
         !contains(" \n", text.substr(0, 1)) && !text.ends_with("\n\n") && !contains(text, " \n") &&
         !text.ends_with(' ');
}

// Drives yaml-cpp, and gives its output two traits of kubectl's for which it has no setting: a list stands at the
// indentation of its key, and a block without a last newline opens with "|-".
class Writer {
 public:
  explicit Writer(YAML::EMITTER_MANIP style) : style_(style) {
    emitter_.SetNullFormat(YAML::LowerNull);
    emitter_.SetOutputCharset(YAML::EscapeAsJson);
  }

  std::string text_for(const Json& value) && {
    write(value);
    collect();
    return std::move(text_);
  }

 private:
  void write(const Json& value) {
    if (value.is_structured() && value.empty()) {
      write_as_json(value);  // yaml-cpp would pad it with a space inside a list.
    } else if (value.is_object()) {
      write_map(value);
    } else if (value.is_array()) {
      emitter_ << style_ << YAML::BeginSeq;
      for (const Json& item : value) write(item);
      emitter_ << YAML::EndSeq;
    } else if (style_ == YAML::Block && fits_literal_block(text_of(value))) {
      write_block(text_of(value));
    } else if (value.is_string()) {
      write_string(text_of(value));
    } else if (value.is_null()) {
      emitter_ << YAML::Null;
    } else {
      emitter_ << to_json(value);
    }
  }

  void write_map(const Json& map) {
    // What names a thing comes first, as people write it.
    const auto leads = [&](std::string_view key) {
      return style_ == YAML::Block && is_among(key, {"apiVersion", "kind", "metadata", "name"});
    };
    emitter_ << style_ << YAML::BeginMap;
    for (const bool leading : {true, false}) {
      for_each_member(map, "", [&](const std::string& key, const Json& value) {
        if (leads(key) == leading) write_member(key, value);
      });
    }
    emitter_ << YAML::EndMap;
  }

  void write_member(const std::string& key, const Json& value) {
    // yaml-cpp writes a longer key in another form, whose value must keep its indentation.
    constexpr std::size_t longest_simple_key = 1024;
    const std::size_t outdent = value.is_array() && key.size() <= longest_simple_key ? 2 : 0;
    write_string(key);
    collect();
    outdent_ += outdent;
    write(value);
    collect();
    outdent_ -= outdent;
  }

  void write_block(const std::string& text) {
    const std::size_t start = collect();
    emitter_ << YAML::Literal << text.substr(0, text.find_last_not_of('\n') + 1);
    collect();
    if (!text.ends_with('\n')) text_.insert(text_.find('|', start) + 1, "-");
  }

  void write_string(const std::string& text) {
    if (is_beyond_emitter(text)) {
      write_as_json(text);
    } else {
      const bool needs_quotes = reads_as_something_else(text) || has_control_character(text);
      emitter_ << (needs_quotes ? YAML::DoubleQuoted : YAML::Auto) << text;
    }
  }

  // The emitter makes the place with an empty pair of quotes.
  void write_as_json(const Json& value) {
    emitter_ << YAML::DoubleQuoted << "";
    text_.resize(collect() - 2);
    text_ += to_yaml_safe_json(value);
  }

  // Moves the emitter's new output to text_, and returns the size of text_.
  std::size_t collect() {
    for (const char c : std::string_view(emitter_.c_str(), emitter_.size()).substr(collected_)) {
      if (c == ' ' && spaces_to_drop_ > 0) {
        --spaces_to_drop_;
        continue;
      }
      text_ += c;
      spaces_to_drop_ = c == '\n' ? outdent_ : 0;
    }
    collected_ = emitter_.size();
    return text_.size();
  }

  YAML::EMITTER_MANIP style_;
  YAML::Emitter emitter_;
  std::string text_;
  std::size_t collected_ = 0;
  std::size_t outdent_ = 0;
  std::size_t spaces_to_drop_ = 0;
};

}  // namespace

std::string to_yaml(const Json& value) { return Writer(YAML::Block).text_for(value) + "\n"; }

std::string to_flow_yaml(const Json& value) { return Writer(YAML::Flow).text_for(value); }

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
