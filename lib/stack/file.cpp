#include "stack/file.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "graph/resolve.hpp"
#include "manifest/field_lines.hpp"
#include "manifest/reader.hpp"
#include "plan/foreign_objects.hpp"
#include "plan/option_table.hpp"
#include "plan/options.hpp"
#include "schema/shape.hpp"
#include "source/inputs.hpp"
#include "stack/schema.hpp"

namespace davit::stack {
namespace {

constexpr std::size_t most_apps = 1'000;
constexpr std::size_t most_targets = 200;

// Such as files and helm.
const std::vector<std::string>& source_keys() {
  static const std::vector<std::string> keys = [] {
    source::Inputs unused;
    std::vector<std::string> all;
    for (const Option& each : table_of(unused).of(source::InputGroup::source))
      all.push_back(split(each.stack_key, '.').front());
    return all;
  }();
  return keys;
}

// A source in the place of another drops that.
Json overridden(Json keys, const Json& override) {
  const auto has_source = [&](const std::string& key) { return override.contains(key); };
  for (const std::string& key : source_keys()) {
    if (!has_source(key) && std::ranges::any_of(source_keys(), has_source)) keys.erase(key);
  }
  Json values = at(keys, "helm.values");
  for (const Json& each : list_at(override, "helm.values")) values.push_back(each);
  // `helm` and its `set` are merged key by key.
  for_each_member(override, "", [&](const std::string& key, const Json& value) {
    key == "helm" && value.is_object() && has(keys, key) ? keys[key].update(value, /*merge_objects=*/true)
                                                         : void(keys[key] = value);
  });
  if (has(override, "helm.values")) keys["helm"]["values"] = values;
  return keys;
}

bool is_for(const Json& app, const std::string& target) {
  return !has(app, "targets") || is_among(target, texts_at(app, "targets"));
}

class Checker {
 public:
  Checker(const Location& where, schema::Shaped shaped) : lines_(where), shaped_(std::move(shaped)) {
    for (const FieldError& each : shaped_.errors)
      problems_.push_back(
          {each.message, lines_.of(each.field), each.field.ends_with("Timeout") ? duration_form : each.hint});
  }

  Stack run(const std::string& file) && {
    const Json& root = shaped_.body;
    Stack stack{text_at(root, "name"), file, {}, root};
    if (text_at(root, "apiVersion") != "davit/v1") add("apiVersion", "must be davit/v1");
    if (!is_dns_label(stack.name))
      add("name", stack.name.empty() ? "is required" : "cannot be the name of a stack", label_form);
    if (!has(root, "apps")) add("apps", "is required");
    if (list_at(root, "apps").size() > most_apps || list_at(root, "targets").size() > most_targets)
      throw Error(fmt::format("a stack has at most {} apps and {} targets", most_apps, most_targets), "", {file});
    check_options(root, "");
    target_names_ = names_in("targets");
    app_names_ = names_in("apps");
    stack.targets = read_targets();
    for (std::size_t index = 0; const Json& app : list_at(root, "apps")) {
      const std::string path = fmt::format("apps[{}]", index++);
      stack.app_lines.push_back(lines_.of(path));
      if (app.is_object()) check_app(app, path, stack.targets);
    }
    std::ranges::stable_sort(problems_, {}, [](const Diagnostic& each) { return each.where.line; });
    throw_if_any(std::move(problems_));
    return stack;
  }

 private:
  static constexpr const char* label_form = "Use up to 63 lower-case letters, digits and dashes.";
  static constexpr const char* duration_form = "Write it like 30s, 5m or 1h30m.";

  void add(const std::string& field, const std::string& message, const std::string& hint = "") {
    if (!shaped_.explains({field}) && said_.insert(field + message).second)
      problems_.push_back({field + ": " + message, lines_.of(field), hint});
  }

  std::vector<std::string> names_in(const std::string& list) {
    std::vector<std::string> names;
    for (const Json& each : list_at(shaped_.body, list)) {
      const std::string field = fmt::format("{}[{}].name", list, names.size());
      const std::string& name = text_at(each, "name");
      if (name.empty()) {
        add(field, "is required");
      } else if (is_among(name, names)) {
        add(field, "there is another called " + name);
      } else if (list == "targets" ? !is_label_value(name)
                                   : name.starts_with(plan::stack_prefix) || !is_dns_subdomain(name)) {
        add(field, "cannot be a name",
            "Use lower-case letters, digits, dashes and dots, and do not begin with \"stack.\".");
      }
      names.push_back(name);
    }
    return names;
  }

  void check_known(const std::string& field, const std::string& name, const std::vector<std::string>& known,
                   const char* noun) {
    if (is_among(name, known)) return;
    const std::string meant = nearest(name, known);
    add(field, fmt::format("there is no {} {}", noun, name), meant.empty() ? "" : "Did you mean " + meant + "?");
  }

  void check_options(const Json& keys, const std::string& path) {
    const auto field = [&](const std::string& key) { return schema::field_of(path, key); };
    if (has(keys, "namespace") && !is_dns_label(text_at(keys, "namespace")))
      add(field("namespace"), "cannot be a namespace", label_form);
    plan::Options unused;
    for (const Option& each : plan::table_of(unused).all) {
      const Json& value = member(keys, each.stack_key);
      const std::string name = field(each.stack_key);
      if (value.is_null() || shaped_.explains({name})) continue;
      if (const Json& most = at(each.value.schema, "maximum"); most.is_number() && value > most)
        add(name, "must be from 0 to " + to_json(most));
      try {
        each.value.set(value, name);
      } catch (const Error& error) {
        problems_.push_back({error.what(), lines_.of(name), error.problems().front().hint});
      }
    }
    for_each_member(keys, "helm.set", [&](const std::string& key, const Json& value) {
      if (value.is_structured())
        add(field("helm.set.") + key, "must be a single value",
            "Write its dotted path, or put it in a file of values.");
      if (key == "true" || key == "false")
        add(field("helm.set"), "a key such as y, n, on or off is read as " + key, "Put it in quotes.");
      const std::string written = lines_.text_of(field("helm.set.") + key);
      if (value.is_number() && !written.empty() && written != to_json(value))
        add(field("helm.set.") + key, fmt::format("{} is read as the number {}", written, to_json(value)),
            "Put it in quotes.");
    });
    if (std::ranges::count_if(source_keys(), [&](const std::string& key) { return keys.contains(key); }) > 1)
      add(path, "has more than one source", "Keep one of " + join(source_keys(), ", ") + ".");
  }

  std::vector<Target> read_targets() {
    std::vector<Target> all;
    std::vector<graph::Rule> rules;
    for (const Json& each : list_at(shaped_.body, "targets")) {
      const std::string path = fmt::format("targets[{}]", all.size());
      Target target{text_at(each, "name"),    text_at(each, "context"),
                    text_at(each, "cluster"), text_at(has(each, "namespace") ? each : shaped_.body, "namespace"),
                    texts_at(each, "needs"),  each.is_object() ? each : Json::object()};
      for (const char* key : {"name", "context", "cluster", "namespace", "needs"}) target.options.erase(key);
      check_options(each, path);
      for (const std::string& need : target.needs) {
        check_known(path + ".needs", need, target_names_, "target");
        if (need == target.name) add(path + ".needs", "it needs itself");
        const auto first = static_cast<graph::Node>(std::ranges::find(target_names_, need) - target_names_.begin());
        if (first < target_names_.size())
          rules.push_back({{first}, {all.size()}, graph::Need::settled, graph::Strength::hard});
      }
      all.push_back(std::move(target));
    }
    if (all.empty()) return {{.ns = text_at(shaped_.body, "namespace"), .options = Json::object()}};
    const graph::Resolution order = graph::resolve(all.size(), std::move(rules));
    std::vector<std::string> loop;
    for (const graph::Edge& edge : order.cycle)
      loop.insert(loop.begin(), all[edge.to].name + " needs " + all[edge.from].name);
    if (!loop.empty())
      add(fmt::format("targets[{}].needs", order.cycle.back().to), "is part of a loop", join(loop, "\n"));
    std::vector<Target> sorted;
    for (const graph::Node node : order.dag.sorted()) sorted.push_back(all[node]);
    return sorted;
  }

  void check_source(const Json& keys, const std::string& path, const std::string& of_target) {
    const bool has_one = std::ranges::any_of(
        source_keys(), [&](const std::string& key) { return has(keys, key) || shaped_.explains({path + "." + key}); });
    if (!has_one) add(path, "has no source" + of_target, "Give it one of " + join(source_keys(), ", ") + ".");
    if (has(keys, "helm") && text_at(keys, "helm.chart").empty()) add(path + ".helm.chart", "is required");
    for (const std::string& key : source_keys()) {
      const Json& value = at(keys, key);
      if (value.is_string() ? text_of(value).empty() : value.is_array() && value.empty())
        add(join({path, key}, "."), "is empty");
    }
    if (is_among("-", texts_at(keys, "files")) || is_among("-", texts_at(keys, "helm.values")))
      add(path, "a stack cannot read standard input");
    if (has(keys, "intoNs") && has(keys, "mapNs")) add(path, "intoNs and mapNs cannot be combined");
  }

  void check_app(const Json& app, const std::string& path, const std::vector<Target>& targets) {
    check_options(app, path);
    for (const std::string& each : texts_at(app, "targets"))
      check_known(path + ".targets", each, target_names_, "target");
    for_each_member(app, "overrides", [&](const std::string& target, const Json& override) {
      check_known(path + ".overrides." + target, target, target_names_, "target");
      if (is_among(target, target_names_) && !is_for(app, target))
        add(path + ".overrides." + target, "the app is not for that target");
      check_options(override, path + ".overrides." + target);
    });
    for (const Target& target : targets) {
      if (!is_for(app, target.name)) continue;
      const Json& override = member(at(app, "overrides"), target.name);
      const Json keys = overridden(app, override);
      check_source(keys, path, has(app, "overrides") ? " for " + target.name : "");
      const std::string field = path + (has(override, "needs") ? ".overrides." + target.name : "") + ".needs";
      for (const std::string& need : texts_at(keys, "needs")) {
        check_known(field, need, app_names_, "app");
        const auto index = static_cast<std::size_t>(std::ranges::find(app_names_, need) - app_names_.begin());
        if (need == text_at(app, "name")) add(field, "it needs itself");
        if (index < app_names_.size() && !is_for(list_at(shaped_.body, "apps")[index], target.name))
          add(field, fmt::format("{} is not for the target {}", need, target.name),
              "Give the app other needs there, under overrides.");
      }
    }
  }

  manifest::FieldLines lines_;
  schema::Shaped shaped_;
  Diagnostics problems_;
  std::set<std::string> said_;
  std::vector<std::string> target_names_;
  std::vector<std::string> app_names_;
};

}  // namespace

std::vector<Entry> Stack::entries_of(const Target& target, const std::string& usual_ns) const {
  std::vector<Entry> entries;
  for (std::size_t index = 0; const Json& app : list_at(document, "apps")) {
    const Location& where = app_lines[index++];
    if (!is_for(app, target.name)) continue;
    Json keys = target.options;
    keys.update(overridden(app, member(at(app, "overrides"), target.name)));
    keys.erase("overrides");
    const std::string ns =
        has(keys, "namespace") ? text_at(keys, "namespace") : (target.ns.empty() ? usual_ns : target.ns);
    entries.push_back({target.name, {ns, text_at(app, "name")}, std::move(keys), where});
  }
  return entries;
}

const Target* Stack::find_target(const std::string& target) const {
  const auto found = std::ranges::find(targets, target, &Target::name);
  return found == targets.end() ? nullptr : &*found;
}

std::string Stack::resolve(const std::string& path) const {
  // kustomize also takes these for git.
  const bool is_remote =
      contains(path, "://") || path.starts_with("git@") || path.starts_with("github.com/") || contains(path, "?ref=");
  return is_remote ? path : (std::filesystem::path(file).parent_path() / path).string();
}

Stack read_stack(std::string bytes, const std::string& file) {
  manifest::Reading reading = manifest::read_documents(std::move(bytes), file);
  throw_if_any(std::move(reading.problems));
  if (reading.documents.size() != 1 || text_at(reading.documents.front().value, "kind") != "Stack") {
    throw Error("this is not a stack", "A stack file is one document, with apiVersion: davit/v1 and kind: Stack.",
                {file, 1});
  }
  static const Json schema = schema_of_file(/*for_editors=*/false);
  const manifest::Document& document = reading.documents.front();
  // With a second `apps`, the apps of the first would be deleted.
  if (document.repeated_key) throw Error(Diagnostics{*document.repeated_key});
  return Checker({file, document.line, document.text},
                 schema::shape(Object(document.value), schema, at(schema, "definitions")))
      .run(file);
}

}  // namespace davit::stack
