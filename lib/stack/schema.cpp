#include "stack/schema.hpp"

#include "base/text.hpp"
#include "plan/option_table.hpp"
#include "source/inputs.hpp"

namespace davit::stack {

Json schema_of_file(bool for_editors) {
  const auto described = [](Json schema, const std::string& description) {
    schema["description"] = description;
    return schema;
  };
  const auto text = [&](const char* description) { return described({{"type", "string"}}, description); };
  const auto object = [&](Json properties, const std::vector<std::string>& required = {}) {
    Json schema = {{"type", "object"}, {"properties", std::move(properties)}};
    if (for_editors) schema["additionalProperties"] = false;
    if (!required.empty()) schema["required"] = required;
    return schema;
  };
  const auto named = [](const std::string& name) { return Json{{"$ref", "#/definitions/" + name}}; };
  Json definitions;
  const auto keys_of = [&](const std::vector<Option>& options) {
    Json keys;
    for (const Option& each : options) {
      const std::vector<std::string> path = split(each.stack_key, '.');
      if (each.stack_key.empty()) continue;
      Json& own = definitions[path.front()];
      if (path.size() > 1 && own.is_null()) own = object({});
      (path.size() > 1 ? own["properties"][path.back()] : own) =
          described(each.value.schema, each.help + (each.names.empty() ? "" : " (" + long_name(each) + ")"));
      keys[path.front()] = named(path.front());
    }
    return keys;
  };
  plan::Options options;
  source::Inputs inputs;
  Json target = keys_of(table_of(options).all);
  Json app = keys_of(table_of(inputs).all);
  app.update(target);
  app.update({{"namespace", text("Of the app's record, and of objects that name none")},
              {"needs", described(list_schema(), "The apps that it needs, besides those that davit infers")}});
  definitions["override"] = object(app);
  app.update(
      {{"name", text("The app's name")},
       {"targets", described(list_schema(), "Only these targets")},
       {"overrides", described({{"type", "object"}, {"additionalProperties", named("override")}}, "By target")}});
  target.update({{"name", text("The target's name")},
                 {"context", text("Of the kubeconfig; otherwise the current one")},
                 {"cluster", text("The UID of kube-system, which the context must lead to")},
                 {"namespace", text("In place of the stack's")},
                 {"needs", described(list_schema(), "The targets that must succeed first")}});
  definitions.update({{"app", object(app, {"name"})}, {"target", object(target, {"name"})}});
  Json root = object({{"apiVersion", {{"type", "string"}, {"enum", {"davit/v1"}}}},
                      {"kind", {{"type", "string"}, {"enum", {"Stack"}}}},
                      {"name", text("The stack's name")},
                      {"namespace", text("Of the stack's own record, and the default for its apps")},
                      {"targets", {{"type", "array"}, {"items", named("target")}}},
                      {"apps", {{"type", "array"}, {"items", named("app")}}}},
                     {"apiVersion", "kind", "name", "apps"});
  root.update({{"$schema", "http://json-schema.org/draft-07/schema#"},
               {"title", "A stack of davit"},
               {"definitions", definitions}});
  return root;
}

}  // namespace davit::stack
