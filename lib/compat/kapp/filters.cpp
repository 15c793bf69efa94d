#include "compat/kapp/filters.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <set>

#include "base/text.hpp"
#include "compat/kapp/matchers.hpp"
#include "compat/kapp/output_terms.hpp"
#include "object/selector.hpp"

namespace davit::compat {
namespace {

// "5m+" is older than five minutes, and "5m-" younger.
bool has_age(const std::string& wanted, Duration age) {
  const auto limit = parse_duration(std::string_view(wanted).substr(0, wanted.size() - 1));
  if (!limit || (!wanted.ends_with('+') && !wanted.ends_with('-'))) {
    throw Error("\"" + wanted + "\" is not an age", "Write 5m+ for older than five minutes, or 5m- for younger.");
  }
  return wanted.ends_with('+') ? age > *limit : age <= *limit;
}

bool entry_matches(const std::string& list, const std::string& entry, const Object& object, Duration age) {
  const ObjectId& id = object.id();
  if (list == "kinds") return matches_pattern(id.kind, entry);
  if (list == "names") return matches_pattern(id.name, entry);
  if (list == "namespaces") return matches_pattern(id.ns, entry);
  if (list == "kindnames") return entry == join({id.kind, id.name}, "/");
  if (list == "kindnamespaces") return entry == join({id.kind, id.ns}, "/");
  if (list == "kindnsnames") return entry == join({id.kind, id.ns, id.name}, "/");
  if (list == "labels") return selects(parse_selector(entry), object.labels());
  if (list == "ages") return has_age(entry, age);
  throw Error("a filter has no list " + list);
}

// Neither this nor evaluate() stops early, so that one evaluation finds every mistake.
bool resource_matches(const Json& lists, const Object& object, Duration age) {
  if (!lists.is_object()) throw Error("a filter's resource must be a map of lists");
  bool all = true;
  for_each_member(lists, "", [&](const std::string& list, const Json& entries) {
    if (!entries.is_array()) throw Error("a filter's " + list + " must be a list");
    bool any = entries.empty();
    for (const std::string& entry : texts_at(entries, "")) any = entry_matches(list, entry, object, age) || any;
    all = all && any;
  });
  return all;
}

using Leaf = std::function<bool(const std::string& key, const Json& value)>;

bool evaluate(const Json& expression, const Leaf& leaf) {
  if (!expression.is_object() || expression.size() != 1) {
    throw Error("each part of a filter must be a map with one key");
  }
  const std::string& key = expression.begin().key();
  if (key == "not") return !evaluate(expression.front(), leaf);
  if (key != "and" && key != "or") return leaf(key, expression.front());
  const std::vector<Json>& parts = list_at(expression.front(), "");
  if (parts.empty()) throw Error("a filter's " + key + " must be a list of filters");
  const auto count = std::ranges::count_if(parts, [&](const Json& part) { return evaluate(part, leaf); });
  return key == "or" ? count > 0 : count == std::ssize(parts);
}

Duration age_at(Timestamp now, const Object* live) {
  return live == nullptr ? Duration{}
                         : now - parse_timestamp(text_at(live->body(), "metadata.creationTimestamp")).value_or(now);
}

bool has_op(const plan::Step& step, const Json& ops) {
  std::string_view op = op_of(step);
  if (op == "create") op = "add";
  if (op.empty()) op = step.action == plan::Action::keep ? "keep" : "noop";
  for (const std::string& each : texts_at(ops, "")) {
    if (!is_among(each, {"add", "update", "delete", "keep", "exists", "noop"})) {
      throw Error("a filter has no op " + each);
    }
  }
  return is_among(op, texts_at(ops, ""));
}

void check_allowed(plan::DesiredState& want, const Options& options) {
  for (const Object& manifest : want.manifests) {
    const std::string& ns = manifest.id().ns;
    if (want.untouched.contains(manifest.id())) continue;
    if (ns.empty() && !options.allow_cluster) {
      want.problems.push_back(
          manifest.problem("--allow-check forbids cluster-scoped objects", "--allow-cluster allows them."));
    } else if (!ns.empty() && !options.allow_all_namespaces && !is_among(ns, options.allowed_namespaces)) {
      want.problems.push_back(manifest.problem("--allow-check forbids the namespace " + ns, "--allow-ns allows it."));
    }
  }
}

}  // namespace

Filter::Filter(const std::string& text, Timestamp now) : now_(now) {
  if (text.empty()) return;
  expression_ = with_lower_keys(parse_json(text).value_or(Json()));
  if (expression_.is_null()) {
    throw Error("a filter must be JSON", R"(Write it like {"not":{"resource":{"kinds":["Secret"]}}}.)");
  }
}

bool Filter::passes(const Object& object, const Object* live) const {
  return expression_.is_null() || evaluate(expression_, [&](const std::string& key, const Json& value) {
           if (key != "resource") throw Error("--filter has no key " + key, "It has and, or, not and resource.");
           return resource_matches(value, object, age_at(now_, live));
         });
}

bool Filter::passes(const plan::Step& step) const {
  const Object* live = step.live ? &*step.live : nullptr;
  if (step.leaves()) live = &step.object;
  return expression_.is_null() || evaluate(expression_, [&](const std::string& key, const Json& value) {
           if (key == "ops") return has_op(step, value);
           if (key == "newresource") return resource_matches(value, step.object, age_at(now_, live)) && !step.leaves();
           if (key == "existingresource") {
             return resource_matches(value, live != nullptr ? *live : step.object, age_at(now_, live)) &&
                    live != nullptr;
           }
           throw Error("--diff-filter has no key " + key,
                       "It has and, or, not, ops, newResource and existingResource.");
         });
}

Timestamp now_of(const Options& options) {
  return Timestamp(std::chrono::duration_cast<std::chrono::seconds>(Duration(options.now)));
}

void narrow(plan::DesiredState& want, const plan::ClusterState& cluster, const Options& options) {
  const Filter filter(options.filter, now_of(options));
  bool filtered = false;
  for (const Object& manifest : want.manifests) {
    if (options.filter.empty() || filter.passes(manifest, cluster.find(manifest.id()))) continue;
    want.untouched.insert(manifest.id());
    want.expected.erase(manifest.id());
    filtered = true;
  }
  if (options.allow_check) check_allowed(want, options);
  if (options.filter.empty() && !options.patch) return;

  std::set<ObjectId> records;
  for (const auto& [id, entry] : cluster.inventory) {
    const Object* live = cluster.find(id);
    if (cluster.previous_owners.contains(id) && cluster.previous_owners.at(id).is_record) {
      records.insert(id);
    } else if (!cluster.known_absent(id) &&
               (options.patch || !filter.passes(live != nullptr ? *live : Object(id), live))) {
      want.retained.insert(id);
      filtered = filtered || !options.filter.empty();
    }
  }
  // Another tool's record is what finds the objects that were left out.
  if (filtered) want.retained.merge(records);
}

void narrow_changes(plan::Plan& draft, const plan::ClusterState& cluster, const Options& options) {
  if (options.diff_filter.empty()) return;
  const Filter filter(options.diff_filter, now_of(options));
  const auto is_left_out = [&](const plan::Step& step) {
    return step.writes() && !step.is_other_tools_record() && !filter.passes(step);
  };
  if (std::ranges::none_of(draft.steps, is_left_out)) return;
  std::erase_if(draft.steps, [&](const plan::Step& step) {
    return step.leaves() && (step.is_other_tools_record() || is_left_out(step));
  });
  for (plan::Step& step : draft.steps) {
    if (!is_left_out(step)) continue;
    step.action = plan::Action::skip;
    step.check = plan::Check::not_needed;
    step.note.clear();
    if (!cluster.inventory.contains(step.id())) draft.inventory.erase(step.id());
  }
}

}  // namespace davit::compat
