#include "order/dependencies.hpp"

#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/guard_policy.hpp"
#include "kinds/names.hpp"
#include "kinds/references.hpp"
#include "kinds/webhooks.hpp"
#include "kinds/workloads.hpp"
#include "object/depends_on.hpp"

namespace davit::order {
namespace {

void needs(Rules& rules, Nodes dependents, Nodes prerequisites, std::string reason, Cause cause = Cause::other,
           Need need = Need::written, Strength strength = Strength::inferred) {
  if (dependents.empty() || prerequisites.empty()) return;
  rules.push_back({std::move(prerequisites), std::move(dependents), need, strength, std::move(reason), cause});
}

bool is_custom(const Object& object) { return kinds::is_custom(object.id()); }

Nodes listed(const std::set<Node>& nodes) { return {nodes.begin(), nodes.end()}; }

void namespaces(const ObjectSet& set, Rules& rules) {
  for (Node node = 0; node < set.size(); ++node) {
    needs(rules, {node}, set.find(kinds::namespace_id(set[node].id().ns)), "metadata.namespace", Cause::own_namespace,
          Need::written, Strength::hard);
  }
}

void definitions(const ObjectSet& set, Rules& rules) {
  for (const auto& [kind, nodes] : set.custom_kinds()) {
    needs(rules, nodes, set.definition(kind), "the CRD of " + kind.kind, Cause::definition, Need::settled,
          Strength::hard);
  }
}

void declared(const ObjectSet& set, Rules& rules, Strength strength) {
  for (Node node = 0; node < set.size(); ++node) {
    for (const ObjectId& id : declared_dependencies(set[node])) {
      needs(rules, {node}, set.find(id), "depends-on", Cause::other, Need::settled, strength);
    }
  }
}

// The users of a subject with many bindings wait for the bindings together, or there would be an edge for each pair.
void named_accounts(const ObjectSet& set, Rules& rules) {
  constexpr std::size_t most_for_each = 16;
  std::map<rbac::Subject, std::pair<std::set<Node>, std::set<Node>>>
      sharing;  // All its users, and the custom resources.
  for (Node node = 0; node < set.size(); ++node) {
    for (const kinds::AccountUse& use : set.accounts(set[node])) {
      const std::string account = use.account.str(set[node].id().ns);
      // An account is ready at once, except where it has to be given a token.
      needs(rules, {node}, set.find(use.account), use.field, use.implied ? Cause::other : Cause::field, Need::settled);
      std::set<Node> identity;
      std::set<Node> places;
      for (const Node place : set.find(kinds::namespace_id(use.account.ns))) places.insert(place);
      for (const rbac::Subject& subject : rbac::principal_of(use.account).subjects()) {
        const ObjectSet::Identity& part = set.identity_of(subject);
        if (part.objects.size() <= most_for_each) {
          identity.insert(part.objects.begin(), part.objects.end());
          places.insert(part.namespaces.begin(), part.namespaces.end());
          continue;
        }
        sharing[subject].first.insert(node);
        if (is_custom(set[node])) sharing[subject].second.insert(node);
      }
      needs(rules, {node}, listed(identity), "the identity of " + account, Cause::identity);
      if (is_custom(set[node])) needs(rules, {node}, listed(places), account + " acts there", Cause::used_namespace);
    }
  }
  for (const auto& [subject, users] : sharing) {
    const auto account = rbac::account_of(subject.name);
    const std::string name = account ? account->str(set[*users.first.begin()].id().ns) : "the group " + subject.name;
    needs(rules, listed(users.first), set.identity_of(subject).objects, "the identity of " + name, Cause::identity);
    needs(rules, listed(users.second), set.identity_of(subject).namespaces, name + " acts there",
          Cause::used_namespace);
  }
}

void bindings_and_tokens(const ObjectSet& set, Rules& rules) {
  for (Node node = 0; node < set.size(); ++node) {
    if (const auto account = kinds::account_of_token(set[node])) {
      needs(rules, {node}, set.find(*account), "a token of the account");
    }
    if (!kinds::is_binding(set[node].id())) continue;
    needs(rules, {node}, set.find(rbac::role_of(set[node])), "roleRef");
    for (const rbac::Subject& subject : rbac::subjects_of(set[node])) {
      if (const auto account = rbac::account_of(subject.name)) needs(rules, {node}, set.find(*account), "subjects");
    }
  }
}

void all_identities(const ObjectSet& set, Rules& rules) {
  needs(rules, set.where(is_custom), set.where(kinds::is_identity), "a controller may act as any account");
}

void references(const ObjectSet& set, Rules& rules) {
  for (Node node = 0; node < set.size(); ++node) {
    for (kinds::Reference& reference : kinds::references(set[node])) {
      needs(rules, {node}, set.find(reference.target), std::move(reference.field), Cause::field);
    }
  }
}

void pod_constraints(const ObjectSet& set, Rules& rules) {
  std::map<std::string, Nodes> constraints;
  std::map<std::string, Nodes> workloads;
  for (Node node = 0; node < set.size(); ++node) {
    if (kinds::constrains_pods(set[node].id())) constraints[set[node].id().ns].push_back(node);
  }
  for (const Node node : set.workloads()) workloads[set[node].id().ns].push_back(node);
  for (auto& [ns, nodes] : workloads) {
    needs(rules, std::move(nodes), constraints[ns], "limits and policies of the namespace");
  }
}

void aggregated_apis(const ObjectSet& set, Rules& rules) {
  for (const auto& [kind, nodes] : set.custom_kinds()) {
    const std::string suffix = "." + kind.group;
    const Nodes servers = set.where([&](const Object& each) {
      const std::string& name = each.id().name;
      return each.is(kinds::api_service) && name.ends_with(suffix) && name.find('.') == name.size() - suffix.size();
    });
    needs(rules, nodes, servers, "the API of " + kind.kind, Cause::other, Need::settled);
  }
}

// A CRD is gone only when all its resources are finalized, those that the set's own resources made included.
void controllers(const ObjectSet& set, Rules& rules) {
  std::map<GroupKind, Nodes> finalized = set.custom_kinds();
  for (const Node node : set.where([](const Object& each) { return each.is(kinds::crd); })) {
    finalized[kinds::defined_kind(set[node])].push_back(node);
  }
  for (const auto& [kind, nodes] : finalized) {
    needs(rules, nodes, set.controllers(kind), "may be the controller of " + kind.kind);
    for (const Node definition : set.definition(kind)) {
      for (const ObjectId& service : kinds::services_called_for(set[definition])) {
        Nodes backend = set.backends(service);
        append(backend, set.find(service));
        needs(rules, nodes, backend, "the conversion webhook of " + kind.kind);
      }
    }
  }
}

// A guard stands until its resource is gone, and is itself gone before what it guards is deleted.
void guards(const ObjectSet& set, Rules& rules) {
  for (Node node = 0; node < set.size(); ++node) {
    const auto guard = kinds::guard_in(set[node]);
    if (!guard) continue;
    needs(rules, set.find(guard->resource), {node}, "its guard");
    for (const ObjectId& id : guard->guarded) needs(rules, {node}, set.find(id), "a guard");
  }
}

// A set would make such a claim again.
void claims_of_sets(const ObjectSet& set, Rules& rules) {
  const Nodes claims = set.where([](const Object& each) { return each.is(kinds::claim); });
  for (const Node node : set.where([](const Object& each) { return each.is(kinds::stateful_set); }))
    needs(rules, {node}, filtered(claims, [&](Node claim) { return kinds::leaves_claim(set[node], set[claim]); }),
          "it made that claim");
}

void finalizer_inputs(const ObjectSet& set, Rules& rules) {
  const auto installs = [](const Object& each) { return kinds::installs_operators(each.id()); };
  needs(rules, set.where([&](const Object& each) { return is_custom(each) && !installs(each); }), set.where(installs),
        "may have installed the operator");
  needs(rules, set.where(is_custom),
        set.where([](const Object& each) { return each.is(kinds::secret) || each.is(kinds::config_map); }),
        "a finalizer may read it");
}

}  // namespace

std::vector<graph::Rule> deploy_dependencies(const Objects& objects, const Discovery& discovery) {
  const ObjectSet set(objects, discovery);
  Rules rules;
  declared(set, rules, Strength::hard);
  for (const auto source : {namespaces, definitions, named_accounts, bindings_and_tokens, all_identities, references,
                            aggregated_apis, webhook_dependencies, admission_policy_dependencies, pod_constraints}) {
    source(set, rules);
  }
  return rules;
}

std::vector<graph::Rule> delete_dependencies(const Objects& objects, const Discovery& discovery) {
  const ObjectSet set(objects, discovery);
  Rules rules;
  // Live objects can come from different deploys. A loop among them must not make an app impossible to delete.
  declared(set, rules, Strength::inferred);
  for (const auto source :
       {namespaces, definitions, named_accounts, bindings_and_tokens, all_identities, controllers, references,
        aggregated_apis, webhook_dependencies, guards, claims_of_sets, finalizer_inputs, pod_constraints}) {
    source(set, rules);
  }
  return rules;
}

std::vector<graph::Rule> named_dependencies(const Objects& objects, const Discovery& discovery) {
  const ObjectSet set(objects, discovery);
  Rules rules;
  declared(set, rules, Strength::inferred);
  for (const auto source :
       {namespaces, definitions, named_accounts, bindings_and_tokens, references, pod_constraints}) {
    source(set, rules);
  }
  return rules;
}

}  // namespace davit::order
