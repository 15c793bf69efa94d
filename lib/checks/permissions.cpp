// What the caller, or the options, do not allow.
#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "checks/checks.hpp"
#include "manifest/yaml_writer.hpp"

namespace davit::checks {
namespace {

Diagnostic list_missing(const rbac::Grants& missing, const Plan& plan, const std::string& user) {
  rbac::Grants placed;
  for (const rbac::Grant& grant : missing) {
    const bool to_come = std::ranges::any_of(plan.steps, [&](const Step& step) {
      return step.action() == Action::create && step.id() == kinds::namespace_id(grant.ns);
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

void allowed_namespaces(const Plan& plan, const ClusterState& /*cluster*/, Findings& findings) {
  const plan::KappOptions& allowed = plan.options.kapp;
  if (!allowed.allow_check) return;
  for (const Step& step : plan.steps) {
    const std::string& ns = step.id().ns;
    if (step.leaves() || !step.policy.is_written() || (step.policy.hook && !step.policy.is_hook_of(plan.hook_phase)))
      continue;
    if (ns.empty() && !allowed.allow_cluster) {
      findings.error(Code::invalid_option, step.object, "--allow-check forbids cluster-scoped objects",
                     "--allow-cluster allows them.");
    } else if (!ns.empty() && !allowed.allow_all_namespaces && !is_among(ns, allowed.allowed_namespaces)) {
      findings.error(Code::invalid_option, step.object, "--allow-check forbids the namespace " + ns,
                     "--allow-ns allows it.");
    }
  }
}

// One list of what is missing takes the place of the single denials.
void missing_rights(const Plan& plan, const ClusterState& cluster, Findings& findings) {
  if (cluster.missing_rights.empty()) return;
  std::erase_if(findings.all, [](const plan::Finding& each) { return each.code == Code::forbidden; });
  findings.error(Code::missing_rights,
                 list_missing(cluster.missing_rights, plan, cluster.caller ? cluster.caller->user : "YOUR-USER-NAME"));
}

}  // namespace davit::checks
