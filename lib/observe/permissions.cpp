#include "observe/permissions.hpp"

#include "base/text.hpp"
#include "kube/discovery.hpp"
#include "kube/requests.hpp"
#include "observe/reads.hpp"
#include "plan/required_rights.hpp"

namespace davit::observe {
namespace {

using rbac::Grant;
using rbac::Grants;

kube::Request review(const std::string& kind, Json spec) {
  const Json body = {{"apiVersion", "authorization.k8s.io/v1"}, {"kind", kind}, {"spec", std::move(spec)}};
  return kube::post("/apis/authorization.k8s.io/v1/" + lower(kind) + "s", body);
}

kube::Request access_review(const Grant& grant) {
  // The server takes a request for a Namespace to be inside that Namespace.
  const std::string& ns =
      grant.right.resource == "namespaces" && grant.right.group.empty() ? grant.right.name : grant.ns;
  const Json attributes = {{"namespace", ns},
                           {"group", grant.right.group},
                           {"resource", grant.right.resource},
                           {"name", grant.right.name},
                           {"verb", grant.right.verb}};
  return review("SelfSubjectAccessReview", {{"resourceAttributes", attributes}});
}

// A review that cannot be had refuses nothing: the writes themselves will tell.
bool allowed(const kube::Reply& reply) { return reply.error || true_at(reply.body, "status.allowed"); }

// What RBAC grants the caller, which is also all that counts as held when granting to others.
using RightsByNamespace = std::map<std::string, rbac::Rights>;

RightsByNamespace rights_held(kube::Client& client, const Grants& places) {
  RightsByNamespace rights{{"", {}}};
  for (const Grant& grant : places) rights[grant.ns];
  kube::Batch batch(client);
  for (auto& entry : rights) {
    // A review needs a namespace. One that cannot exist shows the cluster-wide rules alone.
    const Json spec = {{"namespace", entry.first.empty() ? "-" : entry.first}};
    batch.send(review("SelfSubjectRulesReview", spec), [&entry](const kube::Reply& reply) {
      entry.second = rbac::rights_in(list_at(reply.body, "status.resourceRules"));
      append(entry.second, rbac::rights_in(list_at(reply.body, "status.nonResourceRules")));
    });
  }
  batch.wait();
  return rights;
}

Grants lacking(Grants wanted, const RightsByNamespace& held) {
  std::erase_if(wanted, [&](const Grant& grant) { return rbac::allows(held.at(grant.ns), grant.right); });
  return wanted;
}

// Another authorizer than RBAC, such as a cloud provider's, may allow what the rules do not show.
Grants refused_among(kube::Client& client, const Grants& doubtful) {
  Grants refused;
  kube::Batch batch(client);
  for (const Grant& grant : doubtful) {
    batch.send(access_review(grant), [&refused, &grant](const kube::Reply& reply) {
      if (!allowed(reply)) refused.insert(grant);
    });
  }
  batch.wait();
  return refused;
}

Grants missing_rights(kube::Client& client, const plan::Plan& plan, plan::ClusterState& cluster) {
  cluster.ask(plan::outside_roles(plan::objects_of(plan.steps)));
  read(client, cluster);
  plan::RequiredRights required = plan::required_rights(plan, cluster);
  const RightsByNamespace held = rights_held(client, required.direct);
  Grants verbs;
  for (rbac::Escalation& escalation : required.escalations) {
    escalation.held = lacking(std::move(escalation.held), held);
    if (!escalation.held.empty() || !escalation.holding_suffices) verbs.insert(escalation.verb);
  }
  Grants missing = refused_among(client, lacking(required.direct, held));
  const Grants refused_verbs = refused_among(client, lacking(verbs, held));
  for (const rbac::Escalation& escalation : required.escalations) {
    if (!refused_verbs.contains(escalation.verb)) continue;
    missing.insert(escalation.held.begin(), escalation.held.end());
    // The caller may well hold the rights of a role that they cannot read; then only a refused dry run tells.
    if (!escalation.holding_suffices && (escalation.role_known || plan.findings.has(plan::Code::forbidden))) {
      missing.insert(escalation.verb);
    }
  }
  return missing;
}

}  // namespace

void ask_if_administrator(kube::Batch& batch, plan::ClusterState& cluster) {
  batch.send(access_review({"", {"*", "*", "", "*"}}),
             [&cluster](const kube::Reply& reply) { cluster.is_administrator = allowed(reply); });
}

void ask_if_allowed_everywhere(kube::Batch& batch, const rbac::Right& right, std::function<void(bool)> done) {
  batch.send(access_review({.right = right}),
             [done = std::move(done)](const kube::Reply& reply) { done(true_at(reply.body, "status.allowed")); });
}

void read_missing_rights(kube::Client& client, const plan::Plan& plan, plan::ClusterState& cluster) {
  const bool deletes_record = plan.options.goal == plan::Goal::delete_app && cluster.record.exists;
  const bool worth_checking =
      !plan.options.preview && (plan.writes() || deletes_record || plan.findings.has(plan::Code::forbidden));
  if (!worth_checking || cluster.is_administrator.value_or(false)) return;
  cluster.missing_rights = missing_rights(client, plan, cluster);
  kube::Batch batch(client);
  if (!cluster.missing_rights.empty()) kube::identify_caller(batch, cluster.caller);
  batch.wait();
}

}  // namespace davit::observe
