#include "stack/schema.hpp"

#include "base/text.hpp"
#include "plan/option_table.hpp"
#include "source/inputs.hpp"

namespace davit::stack {
namespace {

Json described(Json schema, const std::string& description) {
  schema["description"] = description;
  return schema;
}
Json text(const char* description) { return described({{"type", "string"}}, description); }
Json named(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }
Json list_of(Json items) { return {{"type", "array"}, {"items", std::move(items)}}; }

Json map_with(Json properties, const std::vector<std::string>& required = {}) {
  Json schema = {{"type", "object"}, {"properties", std::move(properties)}};
  if (!required.empty()) schema["required"] = required;
  return schema;
}

// The keys of the options, each of which gets a definition.
Json keys_of(const std::vector<Option>& options, Json& definitions) {
  Json keys;
  for (const Option& each : options) {
    const std::vector<std::string> path = split(each.stack_key, '.');
    if (each.stack_key.empty()) continue;
    Json& own = definitions[path.front()];
    if (path.size() > 1 && own.is_null()) own = map_with({});
    (path.size() > 1 ? own["properties"][path.back()] : own) =
        described(each.value.schema, each.help + (each.names.empty() ? "" : " (" + long_name(each) + ")"));
    keys[path.front()] = named(path.front());
  }
  return keys;
}

Json patch_schema() {
  Json target;
  for (const char* key : {"group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector"})
    target[key]["type"] = "string";
  const Json boolean = {{"type", "boolean"}};
  return map_with(
      {{"path", text("A file with the patch")},
       {"patch", described({{"anyOf", {{{"type", "string"}}, {{"type", "object"}}, {{"type", "array"}}}}},
                           "A strategic merge patch or a JSON patch")},
       {"target", described(map_with(target), "The objects to patch; otherwise the one that the patch names")},
       {"options", map_with({{"allowNameChange", boolean}, {"allowKindChange", boolean}})}});
}

Json all_definitions() {
  Json definitions;
  plan::Options options;
  source::Inputs inputs;
  Json target = keys_of(table_of(options).all, definitions);
  Json app = keys_of(table_of(inputs).all, definitions);
  definitions["helm"]["properties"]["values"] =
      described(list_of({{"anyOf", {{{"type", "string"}}, {{"type", "object"}}}}}),
                "Files of values, which may be encrypted with SOPS, and maps of values");
  definitions["patches"] = described(list_of(patch_schema()), "As in a kustomization, for any source");
  app.update(target);
  app.update({{"namespace", text("Of the app's record, and of objects that name none")},
              {"needs", described(list_schema(), "The apps that it needs, besides those that davit infers")},
              {"labels", described(map_schema(), "For -l")},
              {"when", described({{"type", "boolean"}}, "With false, it is as if the entry were not there")},
              {"patches", named("patches")}});
  definitions["override"] = map_with(app);
  app.update(
      {{"targets", described(list_schema(), "Only these targets")},
       {"overrides", described({{"type", "object"}, {"additionalProperties", named("override")}}, "By target")}});
  definitions["defaults"] = described(map_with(app), "Keys for every app");
  app["name"] = text("The app's name");
  target.update({{"name", text("The target's name, and its environment in a helmfile")},
                 {"context", text("Of the kubeconfig; otherwise the current one")},
                 {"cluster", text("The UID of kube-system, which the context must lead to")},
                 {"namespace", text("In place of the stack's")},
                 {"needs", described(list_schema(), "The targets that must have a change first")},
                 {"variables", described({{"type", "object"}}, "Its values for the stack's variables")}});
  definitions.update({{"app", map_with(app, {"name"})}, {"target", map_with(target, {"name"})}});
  return definitions;
}

// An editor is to refuse unknown keys, as davit does, and to take a reference in the place of any value.
void adapt_to_editors(Json& schema) {
  if (!schema.is_object()) return;
  for (const char* key : {"properties", "definitions"}) {
    if (schema.contains(key)) std::ranges::for_each(schema[key], adapt_to_editors);
  }
  for (const char* key : {"items", "additionalProperties"}) {
    if (schema.contains(key)) adapt_to_editors(schema[key]);
  }
  if (schema.contains("properties")) {
    schema["additionalProperties"] = false;
  } else if (has(schema, "type") && (schema["type"] != "string" || has(schema, "enum"))) {
    Json either = {{"anyOf", {schema, named("reference")}}};
    if (either["anyOf"][0].erase("description") > 0) either["description"] = schema["description"];
    schema = std::move(either);
  }
}

}  // namespace

Json schema_of_file(bool for_editors) {
  Json root =
      map_with({{"apiVersion", {{"type", "string"}, {"const", "davit/v1"}}},
                {"kind", {{"type", "string"}, {"const", "Stack"}}},
                {"name", text("The stack's name")},
                {"namespace", text("Of the stack's own record, and the default for its apps")},
                {"variables", described({{"type", "object"}}, "Each with its default; null if it must be given")},
                {"defaults", named("defaults")},
                {"include", described(list_schema(), "Files with further apps; each may be a pattern")},
                {"helmfile", text("A helmfile, whose releases become apps")},
                {"targets", list_of(named("target"))},
                {"apps", list_of(named("app"))}},
               {"apiVersion", "kind", "name"});
  root.update({{"$schema", "http://json-schema.org/draft-07/schema#"},
               {"title", "A stack of davit"},
               {"definitions", all_definitions()}});
  if (!for_editors) return root;
  adapt_to_editors(root);
  root["definitions"]["reference"] = {{"type", "string"}, {"pattern", R"(^\$\{var\.[^}]+\}$)"}};
  return root;
}

Json schema_of_included() {
  Json root =
      map_with({{"apiVersion", {{"type", "string"}}}, {"kind", {{"type", "string"}}}, {"apps", list_of(named("app"))}});
  root["definitions"] = all_definitions();
  return root;
}

}  // namespace davit::stack
