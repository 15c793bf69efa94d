#include "stack/document.hpp"

#include "base/text.hpp"
#include "manifest/reader.hpp"
#include "manifest/scalars.hpp"
#include "source/inputs.hpp"

namespace davit::stack {

ParsedFile parse_file(manifest::File file) {
  const bool has_references = contains(file.bytes, "${");
  manifest::Reading reading = manifest::read_documents(std::move(file.bytes), file.name);
  for (Diagnostic& each : reading.problems) {
    if (has_references && each.hint.empty()) each.hint = "Within [ ] or { }, put a reference in quotes.";
  }
  throw_if_any(std::move(reading.problems));
  const manifest::Document document =
      reading.documents.size() == 1 ? reading.documents.front() : manifest::Document{.line = 1};
  // With a second `apps`, the apps of the first would be deleted.
  if (document.repeated_key) throw Error(Diagnostics{*document.repeated_key});
  return {file.name, document.value, manifest::FieldLines({file.name, document.line, document.text})};
}

Document::Document(const ParsedFile& file, Json value, const Json& schema, const Variables& variables,
                   Diagnostics& problems)
    : file_(file), problems_(problems) {
  Replaced replaced = with_variables(std::move(value), file.lines, variables);
  references_ = std::move(replaced.references);
  missing_ = std::move(replaced.missing);
  is_judged_ = missing_.empty() && replaced.problems.empty();
  append(problems, std::move(replaced.problems));
  const auto shape = [&] { return schema::shape(Object(replaced.value), schema, at(schema, "definitions")); };
  shaped_ = shape();
  // Quotes cannot give a reference another type, so it takes the one that its key asks for.
  bool is_retyped = false;
  for (const FieldError& each : shaped_.errors) {
    const WholeReference* reference = find_in(references_, each.field);
    if (reference == nullptr) continue;
    const Variable& variable = reference->variable;
    const Json other = variable.value.is_string() ? manifest::plain_scalar(variable.text) : Json(variable.text);
    if (!other.is_null() && !other.is_discarded()) replaced.value[reference->place] = other;
    is_retyped = true;
  }
  if (is_retyped) shaped_ = shape();
  for (const FieldError& each : is_judged_ ? shaped_.errors : FieldErrors()) {
    problems.push_back({each.message, where(each.field),
                        each.field.ends_with("Timeout") ? "Write it like 30s, 5m or 1h30m." : each.hint});
  }
}

std::string Document::spelling_of(const std::string& field) const {
  const WholeReference* reference = find_in(references_, field);
  return reference != nullptr ? reference->variable.text : file_.lines.text_of(field);
}

std::string Document::resolve(const std::string& path) const {
  return source::is_remote(path) ? path : (std::filesystem::path(file_.name).parent_path() / path).string();
}

void Document::report(const std::string& field, const std::string& message, const std::string& hint) const {
  if (is_judged_ && !lacks(field)) problems_.push_back({field + ": " + message, where(field), hint});
}

void Document::report(const std::string& field, const Error& error) const {
  if (is_judged_) problems_.push_back({error.what(), where(field), error.problems().front().hint});
}

}  // namespace davit::stack
