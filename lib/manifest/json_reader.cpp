// Reads JSON objects that follow one another, keeping their line numbers.

#include "manifest/document.hpp"

namespace davit::manifest {
namespace {

// Finds where the value that opens `text` ends, and on which lines its items start. The parser tells neither.
// The scan also counts the values, before the parser would spend memory on them.
std::size_t scan(std::string_view text, int& line, std::vector<int>& item_lines, std::size_t& values) {
  int depth = 0;
  std::string_view last_top_text;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == ',' || c == '{' || c == '[') ++values;
    if (c == '\n') {
      ++line;
    } else if (c == '"') {
      const std::size_t start = ++i;
      while (i < text.size() && text[i] != '"') i += text[i] == '\\' ? 2 : 1;
      if (depth == 1) last_top_text = text.substr(start, i - start);
    } else if (c == '{' || c == '[') {
      if (++depth == 3 && last_top_text == "items") item_lines.push_back(line);
    } else if ((c == '}' || c == ']') && --depth <= 0) {
      return i + 1;
    }
  }
  return text.size();
}

}  // namespace

std::optional<Diagnostic> read_json(const Section& section, Reading& reading) {
  std::vector<Document> documents;
  int line = section.start.line;
  for (std::string_view rest = section.text; !rest.empty();) {
    if (rest[0] == '\n' || rest[0] == ' ' || rest[0] == '\t') {
      line += rest[0] == '\n' ? 1 : 0;
      rest.remove_prefix(1);
      continue;
    }
    Document document{.line = line};
    const std::string_view text = rest.substr(0, scan(rest, line, document.item_lines, reading.values));
    if (reading.values > max_values) return Diagnostic{"too many values"};
    JsonSyntaxError error;
    auto value = parse_json(text, &error);
    if (!value) {
      const auto lines_before =
          static_cast<int>(std::ranges::count(text.substr(0, std::min(error.offset, text.size() - 1)), '\n'));
      return Diagnostic{"invalid JSON: " + error.message, {section.start.file, document.line + lines_before}};
    }
    document.value = std::move(*value);
    documents.push_back(std::move(document));
    rest.remove_prefix(text.size());
  }
  append(reading.documents, std::move(documents));
  return std::nullopt;
}

}  // namespace davit::manifest
