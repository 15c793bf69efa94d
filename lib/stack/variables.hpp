// The variables of a stack: which value each has for a target, and replacing the references to them. A value is data,
// and is put into scalars that are parsed already, so it never becomes structure or another reference.
#pragma once

#include "manifest/document.hpp"
#include "manifest/field_lines.hpp"

namespace davit::stack {

struct Variable {
  Json value;        // Null until it is given.
  std::string text;  // A scalar as it was written, so that 1.10 is never 1.1.
  Location declared;
  Json usual;  // Its default, which gives its type.
};

struct Variables {
  bool are_declared = false;  // Otherwise nothing is replaced.
  std::map<std::string, Variable> all;
  std::string target;
};

// By --var-file and --var.
struct GivenVariables {
  std::vector<manifest::File> files;
  std::vector<std::string> pairs;
  bool may_be_undeclared = false;  // For an earlier state of the stack file.
};

// From the map at `field` of a document.
Variables declared_in(const Json& map, const manifest::FieldLines& lines, const std::string& field,
                      Diagnostics& problems);
void assign(Variables& variables, const Json& map, const manifest::FieldLines& lines, const std::string& field,
            Diagnostics& problems);
void assign(Variables& variables, const GivenVariables& given, Diagnostics& problems);

// A scalar that was only a reference to a scalar.
struct WholeReference {
  Json::json_pointer place;
  Variable variable;
};

struct Replaced {
  Json value;
  std::map<std::string, WholeReference> references;  // By their fields.
  Diagnostics problems;
  Diagnostics missing;  // One for each variable that is used and has no value.
};

// The text of an inline patch is parsed first.
Replaced with_variables(Json value, const manifest::FieldLines& lines, const Variables& variables);

// For a file of values or a patch. Nothing if it has no reference, or is encrypted. Throws all that is wrong.
std::optional<std::string> with_variables(const manifest::File& file, const Variables& variables);

// One for each variable that has no value.
Diagnostics missing_in(const Variables& variables);

}  // namespace davit::stack
