#include "stack/relations.hpp"

#include <fmt/core.h>

#include "kinds/names.hpp"
#include "kinds/references.hpp"
#include "kinds/workloads.hpp"
#include "object/depends_on.hpp"
#include "order/dependencies.hpp"

namespace davit::stack {
namespace {

using graph::Node;
using graph::Nodes;
using RelationKind = Relation::Kind;

Objects all_objects(const std::vector<AppObjects>& apps) {
  Objects all;
  for (const AppObjects& each : apps) append(all, each.objects);
  return all;
}

// A right on every group is that of a general tool. It counts only if nothing names the group.
bool may_finalize_by_name(const rbac::Rights& held, std::string_view group, std::string_view plural) {
  rbac::Rights named;
  std::ranges::copy_if(held, std::back_inserter(named), [&](const rbac::Right& each) { return each.group == group; });
  return rbac::may_finalize(named, group, plural);
}

// Nothing for a reference that is no reason to wait, as that of an Ingress to its Service.
std::optional<RelationKind> kind_of(const Object& object, const kinds::Reference& reference) {
  const ObjectId& target = reference.target;
  if (target.kind.ends_with("Class")) return RelationKind::helpful;
  if (reference.optional || (!target.is(kinds::secret) && !kinds::is_workload(object.id())) ||
      target.is(kinds::service))
    return std::nullopt;
  return kinds::is_workload(object.id()) ? RelationKind::required : RelationKind::helpful;
}

class Inference {
 public:
  Inference(const std::vector<AppObjects>& apps, const Discovery& discovery)
      : apps_(apps), objects_(all_objects(apps)), set_(objects_, discovery) {
    for (std::size_t app = 0; app < apps.size(); ++app) app_of_.insert(app_of_.end(), apps[app].objects.size(), app);
    found_.named.resize(apps.size());
  }

  Relations run() && {
    for (Node node = 0; node < set_.size(); ++node) {
      add_named(node);
      add_accounts(node);
    }
    for (const auto& [kind, nodes] : set_.custom_kinds()) add_kind(kind, nodes);
    add_webhooks();
    return std::move(found_);
  }

 private:
  void add(Node node, const Nodes& needed, std::optional<RelationKind> kind, const std::string& why) {
    const std::size_t app = app_of_[node];
    for (const Node other : needed) {
      if (app_of_[other] == app) continue;
      if (kind != RelationKind::controller)
        found_.named[app].try_emplace(set_[other].id(), app_of_[other], set_[other]);
      if (!kind || !known_.emplace(app, app_of_[other], *kind).second) continue;
      const std::string& ns = set_[node].id().ns;
      found_.all.push_back({app, app_of_[other], *kind,
                            fmt::format("{} needs {}: {}", set_[node].id().str(ns), set_[other].id().str(ns), why)});
    }
  }

  void add_named(Node node) {
    const Object& object = set_[node];
    add(node, set_.find(kinds::namespace_id(object.id().ns)), RelationKind::required, "its namespace");
    for (const ObjectId& id : declared_dependencies(object))
      add(node, set_.find(id), RelationKind::required, "depends-on");
    for (const kinds::Reference& each : kinds::references(object))
      add(node, set_.find(each.target), kind_of(object, each), each.field);
    if (kinds::is_binding(object.id())) add(node, set_.find(rbac::role_of(object)), RelationKind::helpful, "roleRef");
    if (const auto account = kinds::account_of_token(object))
      add(node, set_.find(*account), RelationKind::required, "its account");
  }

  void add_accounts(Node node) {
    for (const kinds::AccountUse& use : set_.accounts(set_[node])) {
      if (!seen_accounts_.emplace(app_of_[node], use.account).second) continue;
      add(node, set_.find(use.account), use.implied ? RelationKind::helpful : RelationKind::required, use.field);
      for (const rbac::Subject& subject : rbac::principal_of(use.account).without_universal_groups().subjects())
        add(node, set_.identity_of(subject).objects, RelationKind::helpful,
            "the rights of " + use.account.str(set_[node].id().ns));
    }
  }

  [[nodiscard]] Nodes controllers_of(const GroupKind& kind) const {
    for (const order::ObjectSet::RightsTest may : {may_finalize_by_name, rbac::may_finalize}) {
      Nodes nodes = set_.controllers(kind, may);
      std::erase_if(nodes, [&](Node node) { return kinds::runs_to_end(set_[node].id()); });
      if (!nodes.empty()) return nodes;
    }
    return {};
  }

  void add_kind(const GroupKind& kind, const Nodes& resources) {
    const Nodes controllers = controllers_of(kind);
    Nodes staying = controllers;
    std::erase_if(staying, [&](Node node) { return apps_[app_of_[node]].is_deleted; });
    std::set<std::size_t> done;
    for (const Node node : resources) {
      if (!done.insert(app_of_[node]).second) continue;
      add(node, set_.definition(kind), RelationKind::required, "its CRD");
      add(node, set_.find(make_id(kinds::api_service, "", version_of(set_[node].api_version()) + "." + kind.group)),
          RelationKind::required, "its API");
      add(node, apps_[app_of_[node]].is_deleted || staying.empty() ? controllers : staying, RelationKind::controller,
          "it may be its controller");
    }
  }

  // Of the rules within an app, those that end at a configuration or begin at one or at its backend.
  void add_webhooks() {
    order::Rules rules;
    order::webhook_dependencies(set_, rules);
    for (const graph::Rule& rule : rules) {
      if (rule.cause == graph::Cause::backend_startup) continue;
      std::set<std::size_t> done;
      for (const Node node : rule.then) {
        if (done.insert(app_of_[node]).second) add(node, rule.first, RelationKind::webhook, rule.reason);
      }
    }
  }

  const std::vector<AppObjects>& apps_;
  Objects objects_;
  order::ObjectSet set_;
  std::vector<std::size_t> app_of_;
  std::set<std::tuple<std::size_t, std::size_t, RelationKind>> known_;
  std::set<std::pair<std::size_t, ObjectId>> seen_accounts_;
  Relations found_;
};

}  // namespace

Relations relations_of(const std::vector<AppObjects>& apps, const Discovery& discovery) {
  return Inference(apps, discovery).run();
}

}  // namespace davit::stack
