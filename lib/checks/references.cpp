// Objects that name something which will not be there: neither in the cluster, nor in the plan, nor made by it.
#include "kinds/references.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/rbac_change.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"
#include "rbac/comparison.hpp"

namespace davit::checks {
namespace {

using kinds::Reference;

// A StatefulSet runs without its Service, and a volume that is made by hand needs no class.
std::vector<Reference> required_references(const Object& object) {
  std::vector<Reference> found = kinds::references(object);
  const bool is_static = object.is(kinds::volume) || has(object.body(), "spec.volumeName");
  std::erase_if(found, [&](const Reference& each) {
    return each.optional || each.field == "spec.serviceName" || (is_static && each.target.is(kinds::storage_class)) ||
           kinds::is_cluster_default(Object(each.target));
  });
  if (kinds::is_binding(object.id())) found.push_back({rbac::role_of(object), "roleRef"});
  return found;
}

void add_texts(const Json& value, std::set<std::string>& texts) {
  if (value.is_string()) texts.insert(text_of(value));
  if (!value.is_structured()) return;
  for (const Json& each : value) add_texts(each, texts);
}

// The signs that something in the plan will make an object, or fill it in.
class Makers {
 public:
  explicit Makers(const Impact& impact) : impact_(impact), rbac_(rbac_state(impact, When::after)) {
    for (const Step& step : impact.plan.steps) {
      if (!step.leaves()) add(step.object);
    }
  }

  [[nodiscard]] bool may_write(const ObjectId& id, const char* verb) const {
    const auto is_part = [&](const auto& stem) { return contains(id.name, stem.second); };
    const auto [first, last] = stems_.equal_range(id.ns);
    if (names_.contains(id.name) || std::any_of(first, last, is_part)) return true;
    const ApiResource* resource = impact_.cluster.discovery.preferred(id.group_kind());
    return resource != nullptr &&
           rbac::beyond({{id.ns, {resource->group, resource->plural, id.name, verb}}}, grants_).empty();
  }

 private:
  void add(const Object& object) {
    const ObjectId& id = object.id();
    // A controller names what it makes after its resource, or as a field or an annotation says.
    if (kinds::is_custom(id)) {
      add_texts(at(object.body(), "spec"), names_);
      stems_.emplace(id.ns, id.name);
    }
    for (const auto& [key, value] : text_map_at(object.body(), "metadata.annotations")) {
      if (contains(key, "secret") || contains(key, "cert")) names_.insert(value);
      if (const std::size_t action = key.find("/actions."); action != std::string::npos) {
        names_.insert(key.substr(key.find('.', action) + 1));
      }
      if (!key.starts_with("cert-manager.io/") && key != "kubernetes.io/tls-acme") continue;
      for (const Reference& each : kinds::references(object)) {
        if (each.target.is(kinds::secret) && !kinds::is_workload(id)) names_.insert(each.target.name);
      }
    }
    if (object.is(kinds::volume)) names_.insert(text_at(object.body(), "spec.storageClassName"));
    for (const Json& each : list_at(object.body(), "spec.volumeClaimTemplates")) {
      stems_.emplace(id.ns, text_at(each, "metadata.name") + "-" + id.name + "-");
    }
    if (kinds::is_workload(id)) add_grants_of(object);
  }

  // An operator may write anything anywhere, and makes only what its resources ask for.
  void add_grants_of(const Object& workload) {
    const bool is_job = kinds::runs_to_end(workload.id());
    const std::string user = rbac::principal_of(kinds::pod_account(workload)).user;
    if (!accounts_.emplace(user, is_job).second) return;
    for (const rbac::Grant& grant : rbac_.grants_of({false, user})) {
      if (is_job || !grant.ns.empty()) grants_.insert(grant);
    }
  }

  const Impact& impact_;
  RbacState rbac_;
  std::set<std::string> names_;
  std::multimap<std::string, std::string> stems_;  // By namespace.
  std::set<std::pair<std::string, bool>> accounts_;
  rbac::Grants grants_;
};

std::vector<std::string> lacking_keys(const Reference& reference, const Object& target) {
  if (kinds::account_of_token(target)) return {};
  return filtered(reference.keys, [&](const std::string& key) {
    return std::ranges::none_of(std::array{"data", "binaryData", "stringData"},
                                [&](const char* field) { return at(target.body(), field).contains(key); });
  });
}

struct Missing {
  ObjectId target;
  std::vector<std::string> keys;  // None if the whole object is.
};

// What the plan prunes has a check of its own.
std::optional<Missing> find_missing(Impact& impact, const Reference& reference) {
  const ObjectId& id = reference.target;
  const Step* step = impact.step_of(id);
  if (step != nullptr && (reference.keys.empty() || step->deletes())) return std::nullopt;
  std::optional<Object> target = step != nullptr ? impact.after(*step) : std::nullopt;
  if (step != nullptr && (!target || lacking_keys(reference, *target).empty())) return std::nullopt;
  if (step == nullptr || step->as_apply() == nullptr) {
    const Object* live = impact.look_up(id, !reference.keys.empty() || kinds::is_role(id));
    const bool is_absent = impact.cluster.known_absent(id) || impact.cluster.known_absent(kinds::namespace_id(id.ns));
    if (live == nullptr) return is_absent ? std::optional(Missing{id}) : std::nullopt;
    target = *live;
  }
  std::vector<std::string> keys = lacking_keys(reference, target.value_or(Object()));
  return keys.empty() ? std::nullopt : std::optional(Missing{id, std::move(keys)});
}

// The hook's pod would wait for something that is made only once it has ended.
void names_of_later_steps(Impact& impact, graph::Node node) {
  const Step& hook = impact.plan.steps[node];
  std::vector<Reference> named = required_references(hook.object);
  for (const kinds::AccountUse& use : kinds::accounts_named_by(hook.object)) {
    if (use.account.name != "default") named.push_back({use.account, use.field});
  }
  const std::vector<bool> is_later = impact.plan.order.reachable_from(node);
  std::set<ObjectId> seen;
  for (const Reference& each : named) {
    const Step* step = impact.step_of(each.target);
    if (step == nullptr || step->action() != Action::create || !seen.insert(each.target).second ||
        !is_later[static_cast<std::size_t>(step - impact.plan.steps.data())])
      continue;
    impact.add(Severity::warning, Code::missing_reference, hook.id(),
               fmt::format(" is a hook, and names {}, which is made only after it", each.target.str(hook.id().ns)),
               "Make that a hook of a lower weight, or run this hook after the other objects.");
  }
}

// What is wrong already, in objects that the plan leaves as they are, is not its impact.
std::vector<Reference> references_at_stake(const Impact& impact, const Step& step) {
  if (step.leaves() || step.action() == Action::skip) return {};
  std::vector<Reference> found = required_references(step.object);
  const std::optional<Object> before = found.empty() ? std::nullopt : impact.before(step);
  const std::vector<Reference> earlier = before ? kinds::references(*before) : std::vector<Reference>{};
  std::erase_if(found, [&](const Reference& each) {
    const Step* target = impact.step_of(each.target);
    if (target != nullptr && target->as_apply() != nullptr) return false;
    const bool is_old = each.field == "roleRef" ? before && rbac::role_of(*before) == each.target
                                                : std::ranges::any_of(earlier, [&](const Reference& old) {
                                                    return old.target == each.target && old.keys == each.keys;
                                                  });
    // New pods need again what the old ones found.
    return step.as_apply() == nullptr || (is_old && !kinds::is_workload(step.id()));
  });
  return found;
}

}  // namespace

void missing_references(Impact& impact) {
  std::optional<Makers> makers;
  for (graph::Node node = 0; node < impact.plan.steps.size(); ++node) {
    const Step& step = impact.plan.steps[node];
    if (step.running_hook() != nullptr && kinds::is_workload(step.id())) names_of_later_steps(impact, node);
    std::set<std::string> said;
    for (const Reference& reference : references_at_stake(impact, step)) {
      const std::optional<Missing> missing = find_missing(impact, reference);
      if (!missing) continue;
      if (!makers) makers.emplace(impact);
      const bool is_whole = missing->keys.empty();
      if (makers->may_write(missing->target, is_whole ? "create" : "update") ||
          (!is_whole && makers->may_write(missing->target, "patch")))
        continue;
      const std::string name = missing->target.str(step.id().ns);
      const std::string text = is_whole
                                   ? fmt::format(" names {}, which is in neither the manifests nor the cluster", name)
                                   : fmt::format(" names the key {}, which {} lacks", some_of(missing->keys), name);
      if (said.insert(text).second) impact.add(Severity::warning, Code::missing_reference, step.id(), text);
    }
  }
}

}  // namespace davit::checks
