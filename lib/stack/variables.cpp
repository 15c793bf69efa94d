#include "stack/variables.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.hpp"
#include "manifest/reader.hpp"
#include "manifest/scalars.hpp"
#include "manifest/yaml_writer.hpp"
#include "schema/shape.hpp"

namespace davit::stack {
namespace {

using manifest::FieldLines;

bool may_have_reference(std::string_view text) { return contains(text, "${var.") || contains(text, "${target.name}"); }

Diagnostic undeclared(const std::string& name, const Variables& variables, Location where) {
  const std::vector<std::string> names = mapped(variables.all, [](const auto& each) { return each.first; });
  return {fmt::format("there is no variable \"{}\"", name), std::move(where),
          did_you_mean(name, names, "Declare it under variables, at the top of the stack file.")};
}

Diagnostic without_value(const std::string& name, const Variable& variable, Location where) {
  return {fmt::format("the variable {} has no value", name), std::move(where),
          fmt::format("Pass --var {}=VALUE, or give it a default at {}.", name, variable.declared.str())};
}

std::string spelling_of(const Json& value, const FieldLines& lines, const std::string& field) {
  const std::string written = value.is_string() ? "" : lines.text_of(field);
  return written.empty() ? bare_text(value) : written;
}

const char* kind_of(const Json& value) {
  if (value.is_structured()) return value.is_array() ? "a list" : "a map";
  if (value.is_boolean()) return "true or false";
  return value.is_number() ? "a number" : "text";
}

// The first member that is text by default and is now something else, such as 1.10 without quotes.
std::string retyped_member(const Json& usual, const Json& value) {
  for (const std::string& key : keys_of_either(usual, {})) {
    const Json& given = member(value, key);
    if (member(usual, key).is_string() && (given.is_number() || given.is_boolean())) return key;
    if (const std::string below = retyped_member(member(usual, key), given); !below.empty())
      return join({key, below}, ".");
  }
  return {};
}

// The value gets the type of the variable's default. Returns what is wrong with it.
std::string set_value(Variable& variable, Json value, std::string text) {
  const Json& usual = variable.usual;
  if (value.is_null()) return "has no value; write \"\" for an empty text";
  if (usual.is_string() && value.is_primitive()) value = text;
  if (value.is_string() && !usual.is_null() && !usual.is_string())
    value = usual.is_structured() ? manifest::read_value(text) : manifest::plain_scalar(text);
  if (!usual.is_null() && (value.is_null() || std::string_view(kind_of(value)) != kind_of(usual)))
    return fmt::format("must be {}, as its default is", kind_of(usual));
  if (const std::string key = retyped_member(usual, value); !key.empty())
    return fmt::format("must have text at {}, as its default does; put that in quotes", key);
  variable.value.is_object() && value.is_object() ? variable.value.update(value, /*merge_objects=*/true)
                                                  : void(variable.value = std::move(value));
  variable.text = std::move(text);
  return {};
}

class Replacer {
 public:
  Replacer(const FieldLines& lines, const Variables& variables, Replaced& result)
      : lines_(lines), variables_(variables), result_(result) {}

  void replace_in(Json& value, const std::string& field, const Json::json_pointer& place) {
    static const RE2 of_patch(R"((apps\[\d+\]|defaults)(\.overrides\..*)?\.patches\[\d+\]\.patch)");
    if (value.is_string() && may_have_reference(text_of(value)))
      RE2::FullMatch(field, of_patch) ? replace_in_patch(value, field) : replace_in_scalar(value, field, place);
    for (std::size_t index = 0; value.is_array() && index < value.size(); ++index)
      replace_in(value[index], fmt::format("{}[{}]", field, index), place / index);
    if (!value.is_object()) return;
    Json members = std::exchange(value, Json::object());
    for (const auto& [written, below] : members.items()) {
      const std::string own = schema::field_of(field, written);
      const std::string key = may_have_reference(written) ? text_with_values(written, own) : written;
      // Helm would read a comma or an equals sign in such a key as its own syntax.
      if (key != written && field.ends_with("helm.set")) add(own, "a key of set cannot have a variable");
      if (value.contains(key)) add(own, "with its variables replaced, this key is there twice");
      replace_in(value[key] = std::move(below), own, place / key);
    }
  }

 private:
  void add(const std::string& field, std::string message, std::string hint = {}) {
    result_.problems.push_back({std::move(message), lines_.of(field), std::move(hint)});
  }

  void count(std::size_t bytes, const std::string& field) {
    constexpr std::size_t most_bytes = std::size_t{64} << 20U;
    bytes_ += bytes;
    if (bytes_ > most_bytes) throw Error("the variables add more than 64 MiB to this file", "", lines_.of(field));
  }

  // Null if it has no value.
  const Variable* find(const std::string& name, const std::string& field) {
    const Variable* variable = find_in(variables_.all, name);
    if (variable == nullptr) result_.problems.push_back(undeclared(name, variables_, lines_.of(field)));
    if (variable == nullptr || !variable->value.is_null()) return variable;
    if (missing_.insert(name).second) result_.missing.push_back(without_value(name, *variable, lines_.of(field)));
    return nullptr;
  }

  std::string text_with_values(const std::string& text, const std::string& field) {
    static const RE2 next(R"((?s)(.*?)(\$?)(\$\{(?:target\.name\}|var\.([^}]*)\}?)))", RE2::Latin1);
    std::string result;
    re2::StringPiece rest = text;
    for (std::string before, escape, whole, name; RE2::Consume(&rest, next, &before, &escape, &whole, &name);) {
      result += before;
      if (!escape.empty()) {
        result += whole;
      } else if (!whole.ends_with('}')) {
        add(field, "a reference to a variable lacks its closing brace");
      } else if (whole == "${target.name}") {
        if (variables_.target.empty()) add(field, "${target.name} has no value, since the stack has no targets");
        result += variables_.target;
      } else if (const Variable* variable = find(name, field)) {
        if (variable->value.is_structured())
          add(field,
              fmt::format("the variable {} is {}, and cannot be part of a text", name, kind_of(variable->value)));
        count(variable->text.size(), field);
        result += variable->text;
      }
    }
    return result.append(rest.data(), rest.size());
  }

  void replace_in_scalar(Json& value, const std::string& field, const Json::json_pointer& place) {
    static const RE2 only_reference(R"(\$\{var\.([^}]*)\})", RE2::Latin1);
    if (std::string name; !RE2::FullMatch(text_of(value), only_reference, &name)) {
      value = text_with_values(text_of(value), field);
    } else if (const Variable* variable = find(name, field)) {
      count(variable->text.size(), field);
      value = variable->value;
      if (value.is_primitive()) result_.references[field] = {place, *variable};
    }
  }

  void replace_in_patch(Json& text, const std::string& field) {
    const manifest::Reading reading = manifest::read_documents(text_of(text), "");
    for (const Diagnostic& each : reading.problems)
      add(field, "the patch cannot be read: " + each.message, "Within [ ] or { }, put a reference in quotes.");
    const FieldLines of_patch(lines_.of(field));
    Replaced inner;
    Replacer replacer(of_patch, variables_, inner);
    std::string written;
    for (manifest::Document each : reading.documents) {
      replacer.replace_in(each.value, "", Json::json_pointer());
      written += "---\n" + manifest::to_yaml(each.value);
    }
    count(written.size(), field);
    append(result_.problems, std::move(inner.problems));
    append(result_.missing, std::move(inner.missing));
    text = written;
  }

  const FieldLines& lines_;
  const Variables& variables_;
  Replaced& result_;
  std::set<std::string> missing_;
  std::size_t bytes_ = 0;
};

void assign_file(Variables& variables, const manifest::File& file, bool may_be_undeclared, Diagnostics& problems) {
  manifest::Reading reading = manifest::read_documents(file.bytes, file.name);
  // The step that wrote it may have failed, and the defaults may name another stack.
  if (reading.problems.empty() && reading.documents.empty())
    problems.push_back({"this sets no variable", {file.name}, "If that is meant, write {} into it."});
  append(problems, std::move(reading.problems));
  for (manifest::Document& each : reading.documents) {
    const Location where{file.name, each.line, each.text};
    if (each.repeated_key) problems.push_back(*each.repeated_key);
    if (has(each.value, "sops.mac")) {
      problems.push_back({"this is encrypted, and a variable is no secret: plans show its value", where,
                          "Put secrets into an encrypted file of values."});
    } else if (!each.value.is_object() && !each.value.is_null()) {
      problems.push_back({"expected a map of variables", where, "Write one NAME: VALUE on each line."});
    } else {
      for (const std::string& name : keys_of_either(each.value, {})) {
        if (may_be_undeclared && !variables.all.contains(name)) each.value.erase(name);
      }
      assign(variables, each.value, FieldLines(where), "", problems);
    }
  }
}

}  // namespace

Variables declared_in(const Json& map, const FieldLines& lines, const std::string& field, Diagnostics& problems) {
  static const RE2 form(R"([A-Za-z_][\w-]*)");
  Variables variables{true};
  for_each_member(map, "", [&](const std::string& name, const Json& value) {
    const std::string own = schema::field_of(field, name);
    variables.all[name] = {value, spelling_of(value, lines, own), lines.of(own), value};
    if (is_among(name, {"true", "false"})) {
      problems.push_back({"a name such as y, n, on or off is read as " + name, lines.of(field), "Put it in quotes."});
    } else if (!RE2::FullMatch(name, form)) {
      problems.push_back({fmt::format("\"{}\" cannot be the name of a variable", name), lines.of(own),
                          "Use letters, digits, dashes and underscores."});
    }
  });
  return variables;
}

void assign(Variables& variables, const Json& map, const FieldLines& lines, const std::string& field,
            Diagnostics& problems) {
  for_each_member(map, "", [&](const std::string& name, const Json& value) {
    const std::string own = schema::field_of(field, name);
    const auto found = variables.all.find(name);
    if (found == variables.all.end()) {
      problems.push_back(undeclared(name, variables, lines.of(own)));
    } else if (const std::string wrong = set_value(found->second, value, spelling_of(value, lines, own));
               !wrong.empty()) {
      problems.push_back({fmt::format("the variable {} {}", name, wrong), lines.of(own)});
    }
  });
}

void assign(Variables& variables, const GivenVariables& given, Diagnostics& problems) {
  for (const manifest::File& file : given.files) assign_file(variables, file, given.may_be_undeclared, problems);
  for (const std::string& pair : given.pairs) {
    const std::size_t equals = pair.find('=');
    const std::string name = pair.substr(0, equals);
    if (equals == std::string::npos) {
      problems.push_back(
          {.message = fmt::format("cannot read \"{}\"", pair), .where = {"--var"}, .hint = "Write NAME=VALUE."});
    } else if (!given.may_be_undeclared || variables.all.contains(name)) {
      assign(variables, {{name, pair.substr(equals + 1)}}, FieldLines({"--var"}), "", problems);
    }
  }
}

Replaced with_variables(Json value, const FieldLines& lines, const Variables& variables) {
  Replaced result{std::move(value)};
  if (variables.are_declared) Replacer(lines, variables, result).replace_in(result.value, "", Json::json_pointer());
  return result;
}

std::optional<std::string> with_variables(const manifest::File& file, const Variables& variables) {
  manifest::Reading reading = manifest::read_documents(file.bytes, file.name);
  const auto any = [&](const auto& test) {
    return std::ranges::any_of(reading.documents, test, &manifest::Document::value);
  };
  // The bytes may be in another encoding than the values.
  if (any([](const Json& each) { return has(each, "sops.mac"); }) ||
      (!may_have_reference(file.bytes) && !any([](const Json& each) { return may_have_reference(to_json(each)); })))
    return std::nullopt;
  for (Diagnostic& each : reading.problems) {
    if (each.hint.empty()) each.hint = "Within [ ] or { }, put a reference in quotes.";
  }
  std::string text;
  for (manifest::Document& each : reading.documents) {
    Replaced replaced = with_variables(std::move(each.value), FieldLines({file.name, each.line, each.text}), variables);
    append(reading.problems, std::move(replaced.problems));
    append(reading.problems, std::move(replaced.missing));
    text += "---\n" + manifest::to_yaml(replaced.value);
  }
  throw_if_any(std::move(reading.problems));
  return text;
}

Diagnostics missing_in(const Variables& variables) {
  Diagnostics missing;
  for (const auto& [name, variable] : variables.all) {
    if (variable.value.is_null()) missing.push_back(without_value(name, variable, variable.declared));
  }
  return missing;
}

}  // namespace davit::stack
