// A stack file, or one that it includes, as one target sees it: with that target's variables, and held to the schema.
#pragma once

#include <filesystem>

#include "schema/shape.hpp"
#include "stack/variables.hpp"

namespace davit::stack {

struct ParsedFile {
  std::string name;
  Json value;
  manifest::FieldLines lines;
};

// Throws unless it is one document that has no key twice.
ParsedFile parse_file(manifest::File file);

class Document {
 public:
  // `value` is the file's, less what is for other targets. The file and `problems` must outlive this.
  Document(const ParsedFile& file, Json value, const Json& schema, const Variables& variables, Diagnostics& problems);

  [[nodiscard]] const Json& body() const { return shaped_.body; }
  [[nodiscard]] Location where(const std::string& field) const { return file_.lines.of(field); }
  // A scalar as it was written, here or as a variable. Empty if that is not known.
  [[nodiscard]] std::string spelling_of(const std::string& field) const;
  // Whether the field has been dropped, and reported, as malformed.
  [[nodiscard]] bool lacks(const std::string& field) const { return shaped_.explains({field}); }
  // The variables that it uses, and that have no value. If there are any, nothing else is reported.
  [[nodiscard]] const Diagnostics& missing() const { return missing_; }
  // For a path in the file.
  [[nodiscard]] std::string resolve(const std::string& path) const;

  void report(const std::string& field, const std::string& message, const std::string& hint = "") const;
  void report(const std::string& field, const Error& error) const;

 private:
  const ParsedFile& file_;
  schema::Shaped shaped_;
  std::map<std::string, WholeReference> references_;
  Diagnostics missing_;
  Diagnostics& problems_;
  bool is_judged_ = true;
};

}  // namespace davit::stack
