// What the server's answer to a dry run makes of a step.
#include "unit/plan/hand_made.hpp"

namespace davit::test {
namespace {

using plan::Code;

struct Changed : HandMade {
  Changed() { deployed(config_map("a")); }

  [[nodiscard]] Planned plan_with(const std::string& strategy) const {
    return plan_for(config_map("a, annotations: {kapp.k14s.io/update-strategy: '" + strategy + "'}", "a: c"));
  }
  void refuses(Reason reason, const std::string& message = "no") {
    cluster.dry_runs[id("ConfigMap/a")].error = {reason, message};
  }
};

TEST_CASE_FIXTURE(Changed, "the changes are those between the live object and the dry run") {
  accepts("ConfigMap/a", "data: {a: c}");
  const Planned plan = plan_for(config_map("a", "a: c"));
  REQUIRE(plan.step("ConfigMap/a").changes().size() == 1);
  CHECK(plan.step("ConfigMap/a").changes()[0].path == "data.a");
  CHECK(plan.step("ConfigMap/a").validation() == plan::Validation::passed);
}

TEST_CASE_FIXTURE(Changed, "an object whose fields others share is unchanged if the dry run changes nothing") {
  edit("ConfigMap/a", "metadata: {managedFields: [{manager: davit, operation: Apply, fieldsV1: {'f:other': {}}}]}");
  accepts("ConfigMap/a");
  CHECK(plan_for(config_map("a")).action("ConfigMap/a") == "unchanged");
}

TEST_CASE_FIXTURE(Changed, "an immutable field is an error, unless the object asks to be replaced") {
  refuses(Reason::immutable);
  CHECK(plan_with("").fails_with(Code::rejected));
  CHECK(plan_with("fallback-on-replace").action("ConfigMap/a") == "replace");
  CHECK(plan_with("fallback-on-replace").is_sound());
}

TEST_CASE_FIXTURE(Changed, "an adopted object is never replaced") {
  cluster = {.app_id = "id"};
  exists(config_map("ns/a"));
  deployed(config_map("a"));
  refuses(Reason::immutable);
  CHECK(plan_with("fallback-on-replace").fails_with(Code::rejected));
}

TEST_CASE_FIXTURE(Changed, "always-replace replaces on any change, and skip leaves it undone") {
  accepts("ConfigMap/a", "data: {a: c}");
  CHECK(plan_with("always-replace").action("ConfigMap/a") == "replace");
  const Planned skipping = plan_with("skip");
  CHECK(skipping.action("ConfigMap/a") == "skip");
  CHECK_FALSE(skipping.step("ConfigMap/a").changes().empty());
}

TEST_CASE_FIXTURE(Changed, "each kind of refusal has its finding") {
  for (const auto& [reason, code] : {std::pair{Reason::invalid, Code::rejected},
                                     {Reason::not_admitted, Code::rejected},
                                     {Reason::conflict, Code::raced},
                                     {Reason::denied, Code::forbidden},
                                     {Reason::namespace_missing, Code::missing_namespace}}) {
    refuses(reason);
    CHECK(plan_with("").fails_with(code));
  }
}

TEST_CASE_FIXTURE(Changed, "a preview that may not dry-run compares locally, and says so") {
  refuses(Reason::denied);
  options.preview = true;
  const Planned plan = plan_for(config_map("a", "a: c"));
  CHECK(plan.step("ConfigMap/a").changes().size() == 1);
  CHECK(plan.codes(plan::Severity::note) == std::vector{Code::not_checked});
  CHECK(plan.is_sound());
}

TEST_CASE_FIXTURE(Changed, "a list of the missing rights takes the place of single denials") {
  refuses(Reason::denied);
  cluster.missing_rights = {{"ns", {"", "configmaps", "a", "patch"}}};
  CHECK(plan_with("").fails_with(Code::missing_rights));
}

TEST_CASE_FIXTURE(HandMade, "a refusal is deferred only if an earlier step, which writes, may cure it") {
  const std::string bound = binding("RoleBinding", "r", "Role/r", subject("ns", "x"));
  cluster.dry_runs[{"rbac.authorization.k8s.io", "RoleBinding", "ns", "r"}].error = {Reason::not_found, "no role"};
  const Planned plan = plan_for(role("Role", "r", "") + bound);
  CHECK(plan.step("RoleBinding/r").validation() == plan::Validation::deferred);
  CHECK(plan.is_sound());
  deployed(role("Role", "r", ""));
  CHECK(plan_for(role("Role", "r", "") + bound).fails_with(Code::rejected));
}

TEST_CASE_FIXTURE(Changed, "the force marks of Argo CD and Flux replace, and Replace alone gets a note") {
  const auto marked = [&](const std::string& mark) {
    return plan_for(config_map("a, annotations: {" + mark + "}", "a: c"));
  };
  const std::string both = "argocd.argoproj.io/sync-options: 'Force=true,Replace=true'";
  const std::string of_flux = "kustomize.toolkit.fluxcd.io/force: enabled";
  accepts("ConfigMap/a", "data: {a: c}");
  CHECK(marked(both).action("ConfigMap/a") == "replace");
  CHECK(marked(of_flux).action("ConfigMap/a") == "update");
  CHECK(marked("argocd.argoproj.io/sync-options: Replace=true").codes(plan::Severity::note) ==
        std::vector{Code::no_effect});
  refuses(Reason::immutable);
  for (const std::string& mark : {both, of_flux, std::string("argocd.argoproj.io/sync-options: Force=true")})
    CHECK(marked(mark).action("ConfigMap/a") == "replace");
  CHECK(marked("argocd.argoproj.io/sync-options: Replace=true").fails_with(Code::rejected));
}

TEST_CASE_FIXTURE(HandMade, "a force mark replaces no claim") {
  const std::string mark = ", annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}";
  deployed(object("v1", "PersistentVolumeClaim", "data" + mark));
  accepts("PersistentVolumeClaim/data", "metadata: {labels: {v: b}}");
  const Planned plan = plan_for(object("v1", "PersistentVolumeClaim", "data, labels: {v: b}" + mark));
  CHECK(plan.action("PersistentVolumeClaim/data") == "update");
  CHECK(plan.findings.has(Code::no_effect));
}

TEST_CASE_FIXTURE(HandMade, "a required field is left to a mutating webhook that comes first, in this app or another") {
  const std::string webhook = object(
      "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "m",
      "webhooks: [{name: m.test, rules: [{apiGroups: [example.com], resources: [widgets], operations: [CREATE]}]}]");
  const std::string widget = custom("Widget", "w");
  ApiError& error = cluster.dry_runs[{"example.com", "Widget", "ns", "w"}].error;
  error = {Reason::invalid, "no", "", {{"spec.size", "spec.size: Required value"}}};
  CHECK(plan_for(widget).fails_with(Code::rejected));
  CHECK(plan_for(widget + webhook).is_sound());
  cluster.rest_of_stack.coming = objects(webhook);
  CHECK(plan_for(widget).is_sound());
  error.fields.push_back({"spec.mode", "spec.mode: Unsupported value"});
  CHECK(plan_for(widget).codes(plan::Severity::error) == std::vector{Code::rejected, Code::rejected});
}

TEST_CASE_FIXTURE(Changed, "a deploy after a rollback says that it undoes the rollback") {
  accepts("ConfigMap/a", "data: {a: c}");
  cluster.record.revisions = {{.number = 3}};
  CHECK_FALSE(plan_for(config_map("a", "a: c")).findings.has(Code::history));
  cluster.record.revisions.back().rollback_to = 1;
  CHECK(plan_for(config_map("a", "a: c")).findings.has(Code::history));
  CHECK_FALSE(plan_for(config_map("a")).findings.has(Code::history));
  options.repeats_revision = true;
  CHECK_FALSE(plan_for(config_map("a", "a: c")).findings.has(Code::history));
}

}  // namespace
}  // namespace davit::test
