#include "compat/kapp/filters.hpp"

#include "base/text.hpp"
#include "compat/kapp/matchers.hpp"
#include "object/selector.hpp"

namespace davit::compat {
namespace {

// "5m+" is older than five minutes, and "5m-" younger.
bool has_age(const std::string& wanted, Duration age) {
  const auto limit = parse_duration(std::string_view(wanted).substr(0, wanted.size() - 1));
  if (!limit || (!wanted.ends_with('+') && !wanted.ends_with('-'))) {
    throw Error("\"" + wanted + "\" is not an age", "Write 5m+ for older than five minutes, or 5m- for younger.");
  }
  // An age is in whole seconds, rounded down.
  return wanted.ends_with('+') ? age >= *limit : age < *limit;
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

bool has_op(std::string_view op, const Json& ops) {
  for (const std::string& each : texts_at(ops, "")) {
    if (!is_among(each, {"add", "update", "delete", "keep", "exists", "noop"})) {
      throw Error("a filter has no op " + each);
    }
  }
  return is_among(op, texts_at(ops, ""));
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

bool Filter::passes(std::string_view op, const Object* manifest, const Object* live) const {
  const auto matches = [&](const Json& lists, const Object* object) {
    return resource_matches(lists, object != nullptr ? *object : Object(), age_at(now_, live)) && object != nullptr;
  };
  return expression_.is_null() || evaluate(expression_, [&](const std::string& key, const Json& value) {
           if (key == "ops") return has_op(op, value);
           if (key == "newresource") return matches(value, manifest);
           if (key == "existingresource") return matches(value, live);
           throw Error("--diff-filter has no key " + key,
                       "It has and, or, not, ops, newResource and existingResource.");
         });
}

void apply_filter(plan::DesiredState& want, const plan::ClusterState& cluster) {
  const plan::KappOptions& options = want.options.kapp;
  if (options.filter.empty() && !options.patch) return;
  const Filter filter(options.filter, want.options.time());
  bool leaves_out = false;
  for (plan::Desired& each : want.objects) {
    if (filter.passes(each.manifest, cluster.find(each.manifest.id()))) continue;
    each.policy.manage = plan::Manage::leave;
    leaves_out = true;
  }
  std::set<ObjectId> records;
  for (const auto& [id, entry] : cluster.inventory) {
    const Object* live = cluster.find(id);
    if (cluster.is_other_tools_record(id)) {
      records.insert(id);
    } else if (!cluster.known_absent(id) &&
               (options.patch || !filter.passes(live != nullptr ? *live : Object(id), live))) {
      want.retained.insert(id);
      leaves_out = leaves_out || !options.filter.empty();
    }
  }
  // Another tool's record is what finds the objects that were left out.
  if (leaves_out) want.retained.merge(records);
}

void apply_diff_filter(plan::DesiredState& want, const plan::ClusterState& cluster) {
  if (want.options.kapp.diff_filter.empty()) return;
  const Filter filter(want.options.kapp.diff_filter, want.options.time());
  for (auto& [manifest, policy, invalid, later_runs] : want.objects) {
    const ObjectId& id = manifest.id();
    std::string_view op = cluster.find_staying(id) != nullptr || cluster.unreadable.contains(id) ? "update" : "add";
    if (policy.manage == plan::Manage::await) op = "exists";
    policy.filtered_out = policy.manage != plan::Manage::leave && !filter.passes(op, &manifest, cluster.find(id));
  }
  for (auto& [id, policy] : want.leaving) policy.filtered_out = !filter.passes("delete", nullptr, cluster.find(id));
}

}  // namespace davit::compat
