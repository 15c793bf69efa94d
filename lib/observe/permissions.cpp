#include "observe/permissions.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/names.hpp"
#include "kube/discovery.hpp"
#include "kube/requests.hpp"
#include "manifest/yaml_writer.hpp"
#include "observe/reads.hpp"
#include "plan/order.hpp"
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
class Held {
 public:
  Held(kube::Client& client, const plan::RequiredRights& required) {
    rights_[""];
    for (const Grant& grant : required.direct) rights_[grant.ns];
    kube::Batch batch(client);
    for (auto& entry : rights_) {
      // A review needs a namespace. One that cannot exist shows the cluster-wide rules alone.
      const Json spec = {{"namespace", entry.first.empty() ? "-" : entry.first}};
      batch.send(review("SelfSubjectRulesReview", spec), [&entry](const kube::Reply& reply) {
        entry.second = rbac::rights_in(list_at(reply.body, "status.resourceRules"));
        std::ranges::move(rbac::rights_in(list_at(reply.body, "status.nonResourceRules")),
                          std::back_inserter(entry.second));
      });
    }
    batch.wait();
  }

  [[nodiscard]] Grants lacking(Grants wanted) const {
    std::erase_if(wanted, [&](const Grant& grant) { return rbac::allows(rights_.at(grant.ns), grant.right); });
    return wanted;
  }

 private:
  std::map<std::string, rbac::Rights> rights_;
};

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
  look_up(client, plan::outside_roles(plan::objects_of(plan)), cluster);
  plan::RequiredRights required = plan::required_rights(plan, cluster);
  const Held held(client, required);
  Grants verbs;
  for (rbac::Escalation& escalation : required.escalations) {
    escalation.held = held.lacking(std::move(escalation.held));
    if (!escalation.held.empty() || !escalation.holding_suffices) verbs.insert(escalation.verb);
  }
  Grants missing = refused_among(client, held.lacking(required.direct));
  const Grants refused_verbs = refused_among(client, held.lacking(verbs));
  for (const rbac::Escalation& escalation : required.escalations) {
    if (!refused_verbs.contains(escalation.verb)) continue;
    missing.insert(escalation.held.begin(), escalation.held.end());
    // The caller may well hold the rights of a role that they cannot read; then only a refused dry run tells.
    if (!escalation.holding_suffices && (escalation.role_known || !plan.denials.empty())) {
      missing.insert(escalation.verb);
    }
  }
  return missing;
}

Diagnostic list_missing(const Grants& missing, const plan::Plan& plan, const std::string& user) {
  Grants placed;
  for (const Grant& grant : missing) {
    const bool to_come = std::ranges::any_of(plan.steps, [&](const plan::Step& step) {
      return step.action == plan::Action::create && step.id() == kinds::namespace_id(grant.ns);
    });
    placed.insert({to_come ? "" : grant.ns, grant.right});
  }
  // Named after its content, so that applying it never takes away what an earlier list granted.
  std::string content = user;
  for (const auto& [ns, right] : placed) {
    content += join({"", ns, right.group, right.resource, right.name, right.verb}, "\n");
  }
  std::string yaml;
  for (const Object& object : rbac::roles_granting(placed, user, "davit:" + sha256_hex(content).substr(0, 10))) {
    yaml += "---\n" + manifest::to_yaml(object.body());
  }
  return {.message = fmt::format("{} lacks {} that this takes", user, count_of(missing.size(), "right")),
          .hint = "An administrator can grant them by applying this:",
          .attachment = yaml};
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

void check_permissions(kube::Client& client, plan::Plan& plan, plan::ClusterState& cluster) {
  const bool worth_checking = !plan.options.preview && (plan.writes() || !plan.denials.empty());
  Grants missing;
  if (worth_checking && !cluster.is_administrator) {
    missing = missing_rights(client, plan, cluster);
  }
  if (missing.empty()) {
    std::ranges::move(plan.denials, std::back_inserter(plan.problems));
  } else {
    kube::Batch batch(client);
    kube::identify_caller(batch, cluster.caller);
    batch.wait();
    plan.problems.push_back(list_missing(missing, plan, cluster.caller ? cluster.caller->user : "YOUR-USER-NAME"));
  }
  plan.denials.clear();
}

}  // namespace davit::observe
