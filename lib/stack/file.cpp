#include "stack/file.hpp"

#include <deque>

#include <fmt/core.h>

#include "base/text.hpp"
#include "graph/resolve.hpp"
#include "plan/foreign_objects.hpp"
#include "source/files.hpp"
#include "stack/helmfile_entries.hpp"
#include "stack/layers.hpp"
#include "stack/schema.hpp"

namespace davit::stack {
namespace {

constexpr std::size_t most_apps = 1'000;
constexpr std::size_t most_targets = 200;
constexpr const char* name_form = "Use lower-case letters, digits, dashes and dots, and do not begin with \"stack.\".";

void check_known(const Layer& layer, const std::string& key, const std::string& name,
                 const std::vector<std::string>& known, const char* noun) {
  if (!is_among(name, known))
    layer.report(key, fmt::format("there is no {} {}", noun, name), did_you_mean(name, known));
}

bool is_for(const Json& keys, const std::string& target) {
  return !has(keys, "targets") || is_among(target, texts_at(keys, "targets"));
}

// Reads the files once for each target, since each has its own variables.
class StackReader {
 public:
  StackReader(ParsedFile file, const GivenVariables& given, Duration timeout)
      : file_(std::move(file)), given_(given), timeout_(timeout) {
    for (const Json& each : list_at(file_.value, "targets")) target_names_.push_back(text_at(each, "name"));
    require_within_limits(list_at(file_.value, "apps").size());
    if (file_.value.contains("variables"))
      declared_ = declared_in(at(file_.value, "variables"), file_.lines, "variables", problems_);
  }

  Stack run() && {
    std::vector<Target> targets;
    for (std::size_t index = 0; index < std::max<std::size_t>(target_names_.size(), 1); ++index)
      targets.push_back(read_target(index));
    Stack stack{name_.value_or(""), in_order(targets)};
    if (!name_) append(problems_, targets.front().problems);
    const auto key_of = [](const Diagnostic& each) { return std::tie(each.where.file, each.where.line, each.message); };
    std::set<std::tuple<std::string, int, std::string>> said;
    std::erase_if(problems_, [&](const Diagnostic& each) { return !said.emplace(key_of(each)).second; });
    std::ranges::stable_sort(problems_, {},
                             [](const Diagnostic& each) { return std::pair(each.where.file, each.where.line); });
    throw_if_any(std::move(problems_));
    return stack;
  }

 private:
  void require_within_limits(std::size_t apps) const {
    if (apps > most_apps || target_names_.size() > most_targets)
      throw Error(fmt::format("a stack has at most {} apps and {} targets", most_apps, most_targets), "", {file_.name});
  }

  // What is for other targets is judged with their variables.
  [[nodiscard]] Json view_of(Json value, const std::string& target) const {
    const auto empty_overrides = [&](Json& keys) {
      if (!at(keys, "overrides").is_object()) return;
      for (const auto& [name, override] : keys["overrides"].items()) {
        if (name != target && is_among(name, target_names_)) override = Json::object();
      }
    };
    if (has(value, "defaults")) empty_overrides(value["defaults"]);
    if (at(value, "apps").is_array()) std::ranges::for_each(value["apps"], empty_overrides);
    return value;
  }

  [[nodiscard]] Json main_view(std::size_t index, const std::string& target) const {
    Json value = view_of(file_.value, target);
    if (at(value, "variables").is_object()) value.erase("variables");
    for (std::size_t other = 0; other < target_names_.size(); ++other) {
      Json& keys = value["targets"][other];
      if (other != index) keys = Json::object();
      if (at(keys, "variables").is_object()) keys.erase("variables");
    }
    return value;
  }

  Target read_target(std::size_t index) {
    const std::string field = fmt::format("targets[{}]", index);
    Target target{.name = target_names_.empty() ? "" : target_names_[index], .variables = declared_};
    target.variables.target = target.name;
    if (!target_names_.empty())
      assign(target.variables, at(list_at(file_.value, "targets")[index], "variables"), file_.lines,
             field + ".variables", problems_);
    assign(target.variables, given_, problems_);
    static const Json schema = schema_of_file(/*for_editors=*/false);
    std::deque<Document> documents;
    const Document& main =
        documents.emplace_back(file_, main_view(index, target.name), schema, target.variables, problems_);
    Layer own{&main, field, target_names_.empty() ? Json::object() : list_at(main.body(), "targets")[index]};
    const Layer top{&main, "", main.body()};
    check_top(top);
    if (!target_names_.empty()) check_target(own, index);
    target.context = text_at(own.keys, "context");
    target.cluster = text_at(own.keys, "cluster");
    target.ns = text_at(has(own.keys, "namespace") ? own.keys : top.keys, "namespace");
    target.needs = texts_at(own.keys, "needs");
    if (main.missing().empty()) add_included(top, target, documents);
    for (const Document& each : documents) append(target.problems, each.missing());
    if (target.problems.empty()) target.problems = missing_in(target.variables);
    if (!target.problems.empty()) return target;
    if (name_.value_or(text_at(top.keys, "name")) != text_at(top.keys, "name"))
      top.report("name", "must be the same for all targets");
    name_ = text_at(top.keys, "name");
    if (!own.keys.is_object()) own.keys = Json::object();
    for (const char* key : {"name", "context", "cluster", "namespace", "needs"}) own.keys.erase(key);
    target.entries = read_entries(documents, own, target.name);
    return target;
  }

  void check_top(const Layer& top) const {
    const std::string& name = text_at(top.keys, "name");
    if (text_at(top.keys, "apiVersion") != "davit/v1") top.report("apiVersion", "must be davit/v1");
    if (!is_dns_label(name))
      top.report("name", name.empty() ? "is required" : "cannot be the name of a stack", label_form);
    if (!has(top.keys, "apps") && list_at(top.keys, "include").empty() && !has(top.keys, "helmfile"))
      top.report("apps", "is required");
    if (top.keys.contains("helmfile") && text_at(top.keys, "helmfile").empty()) top.report("helmfile", "is empty");
    // Its apps would be deleted.
    for (const char* key : {"apps", "include", "helmfile"}) {
      if (file_.value.contains(key) && !has(file_.value, key))
        top.report(key, "has no value", "Give it one, or remove the key.");
    }
    check_layer(top);
  }

  void check_target(const Layer& own, std::size_t index) const {
    const std::string& name = target_names_[index];
    if (name.empty()) own.report("name", "is required");
    if (!is_label_value(name)) own.report("name", "cannot be a name", name_form);
    if (!name.empty() && is_among(name, std::span(target_names_).first(index)))
      own.report("name", "there is another called " + name);
    check_layer(own);
    for (const std::string& need : texts_at(own.keys, "needs")) {
      check_known(own, "needs", need, target_names_, "target");
      if (need == name) own.report("needs", "it needs itself");
    }
  }

  void add_included(const Layer& top, const Target& target, std::deque<Document>& documents) {
    static const Json schema = schema_of_included();
    std::set<std::filesystem::path> seen{std::filesystem::weakly_canonical(file_.name)};
    std::size_t apps = list_at(top.keys, "apps").size();
    for (std::size_t index = 0; const std::string& pattern : texts_at(top.keys, "include")) {
      const std::vector<std::string> files = source::files_matching(top.document->resolve(""), pattern);
      const std::string key = fmt::format("include[{}]", index++);
      // A folder that is missing would otherwise have its apps deleted.
      if (files.empty()) top.report(key, "no file matches " + pattern);
      for (const std::string& name : files) {
        if (!seen.insert(std::filesystem::weakly_canonical(name)).second) continue;
        if (!included_.contains(name)) included_.emplace(name, parse_file({name, source::read_file(name)}));
        const ParsedFile& file = included_.at(name);
        if (!has(file.value, "apps")) throw Error("an included file is one document, with apps", "", {name, 1});
        require_within_limits(apps += list_at(file.value, "apps").size());
        documents.emplace_back(file, view_of(file.value, target.name), schema, target.variables, problems_);
      }
    }
  }

  void check_with_overrides(const Layer& layer, const std::string& target) const {
    check_layer(layer);
    check_layer(layer.override_for(target));
    for (const std::string& each : texts_at(layer.keys, "targets"))
      check_known(layer, "targets", each, target_names_, "target");
    for_each_member(layer.keys, "overrides", [&](const std::string& name, const Json&) {
      check_known(layer, "overrides." + name, name, target_names_, "target");
      if (is_among(name, target_names_) && !is_for(layer.keys, name))
        layer.report("overrides." + name, "the app is not for that target");
    });
  }

  // An app with its layers.
  struct Written {
    Layer own;
    std::vector<Layer> layers;
    Json keys;

    [[nodiscard]] const std::string& name() const { return text_at(own.keys, "name"); }
    [[nodiscard]] bool is_on() const { return at(keys, "when") != false; }
  };

  static void check_names(const std::vector<Written>& apps) {
    std::set<std::string> names;
    for (const Written& app : apps) {
      if (app.name().empty()) {
        app.own.report("name", "is required");
      } else if (app.is_on() && !names.insert(app.name()).second) {
        app.own.report("name", "there is another called " + app.name());
      } else if (app.name().starts_with(plan::stack_prefix) || !is_dns_subdomain(app.name())) {
        app.own.report("name", "cannot be a name", name_form);
      }
    }
  }

  // With a helmfile, a name that is not here may be a release's.
  static void check_needs(const Written& app, const std::vector<Written>& apps, const std::string& target,
                          bool has_helmfile) {
    const Layer& from = *std::find_if(app.layers.rbegin(), app.layers.rend() - 1,
                                      [](const Layer& each) { return has(each.keys, "needs"); });
    for (const std::string& need : texts_at(app.keys, "needs")) {
      const auto any = [&](const auto& test) {
        return std::ranges::any_of(apps, [&](const Written& each) { return each.name() == need && test(each); });
      };
      if (need == app.name() && from.field.starts_with("apps")) from.report("needs", "it needs itself");
      if (has_helmfile || any([&](const Written& each) { return each.is_on() && is_for(each.keys, target); })) continue;
      check_known(from, "needs", need, mapped(apps, &Written::name), "app");
      if (any([](const Written& each) { return each.is_on(); })) {
        from.report("needs", fmt::format("{} is not for the target {}", need, target),
                    "Give the app other needs there, under overrides.");
      } else if (any([](const Written&) { return true; })) {
        from.report("needs", need + " is left out, since its when is false");
      }
    }
  }

  std::shared_future<Entries> read_entries(const std::deque<Document>& documents, const Layer& of_target,
                                           const std::string& target) {
    const Document& main = documents.front();
    const Layer defaults{&main, "defaults", at(main.body(), "defaults")};
    check_with_overrides(defaults, target);
    const std::vector<Layer> shared{defaults, of_target, defaults.override_for(target)};
    std::vector<Written> apps;
    for (const Document& document : documents) {
      for (std::size_t index = 0; const Json& keys : list_at(document.body(), "apps")) {
        Written& app = apps.emplace_back(Written{{&document, fmt::format("apps[{}]", index++), keys}, shared});
        append(app.layers, {app.own, app.own.override_for(target)});
        app.keys = merged_keys(app.layers);
      }
    }
    check_names(apps);
    const std::string& helmfile = text_at(main.body(), "helmfile");
    Entries entries;
    for (const Written& app : apps) {
      const bool is_here = app.is_on() && is_for(app.keys, target) && app.own.keys.is_object();
      if (is_here || !declared_.are_declared) check_with_overrides(app.own, target);
      for (const std::string& each : texts_at(app.own.keys, "targets"))
        check_known(app.own, "targets", each, target_names_, "target");
      if (!is_here) continue;
      check_source(app.keys, app.own, target);
      check_needs(app, apps, target, !helmfile.empty());
      if (!problems_.empty()) continue;
      Entry& entry = entries.emplace_back(entry_of(app.layers));
      entry.target = target;
      entry.where = app.own.document->where(app.own.field);
      std::erase(entry.needs, app.name());
    }
    if (helmfile.empty() || !problems_.empty()) return known(std::move(entries));
    const Json keys = merged_keys(shared);
    if (at(keys, "when") == false || !is_for(keys, target)) return known(std::move(entries));
    Entry usual = entry_of(mapped(shared, without_source));
    usual.target = target;
    usual.inputs.timeout = timeout_;
    return std::async(std::launch::deferred, with_releases, std::move(entries), main.resolve(helmfile),
                      std::move(usual));
  }

  std::vector<Target> in_order(const std::vector<Target>& targets) {
    std::vector<graph::Rule> rules;
    for (graph::Node node = 0; node < targets.size(); ++node) {
      for (const std::string& need : targets[node].needs) {
        const auto first = static_cast<graph::Node>(std::ranges::find(target_names_, need) - target_names_.begin());
        if (first < target_names_.size())
          rules.push_back({{first}, {node}, graph::Need::settled, graph::Strength::hard});
      }
    }
    const graph::Resolution order = graph::resolve(targets.size(), std::move(rules));
    std::vector<std::string> loop;
    for (const graph::Edge& edge : order.cycle)
      loop.insert(loop.begin(), targets[edge.to].name + " needs " + targets[edge.from].name);
    if (!loop.empty()) {
      const std::string field = fmt::format("targets[{}].needs", order.cycle.back().to);
      problems_.push_back({field + ": is part of a loop", file_.lines.of(field), join(loop, "\n")});
    }
    return mapped(order.dag.sorted(), [&](graph::Node node) { return targets[node]; });
  }

  ParsedFile file_;
  const GivenVariables& given_;
  Duration timeout_;
  std::vector<std::string> target_names_;
  Variables declared_;
  std::map<std::string, ParsedFile> included_;
  std::optional<std::string> name_;  // Known from the first target that has all its variables.
  Diagnostics problems_;
};

}  // namespace

Stack read_stack(std::string bytes, const std::string& file, const GivenVariables& given, Duration timeout) {
  if (std::filesystem::path(file).filename().string().starts_with("helmfile.") && !contains(bytes, "davit/v1"))
    throw Error("this is a helmfile, and -s takes a stack file",
                "Write a stack.yaml that names it, as docs/helmfile.md shows.", {file});
  ParsedFile parsed = parse_file({file, std::move(bytes)});
  if (text_at(parsed.value, "kind") != "Stack") {
    throw Error("this is not a stack", "A stack file is one document, with apiVersion: davit/v1 and kind: Stack.",
                {file, 1});
  }
  return StackReader(std::move(parsed), given, timeout).run();
}

}  // namespace davit::stack
