#include "deploy/order_preview.hpp"

#include "compat/policies.hpp"
#include "deploy/prepare.hpp"
#include "kinds/builtin.hpp"
#include "status/inspect.hpp"

namespace davit::deploy {

plan::Plan plan_offline(const plan::Options& options, const Objects& documents, const Discovery& served) {
  plan::ClusterState cluster{.discovery = kinds::with_assumed_kinds(served, documents)};
  if (options.goal == plan::Goal::delete_objects) {
    const plan::DesiredState want =
        plan::fit_to_cluster(compat::translate(documents, options, {}).want, cluster.discovery);
    for (const Object& manifest : want.manifests()) cluster.live.emplace(manifest.id(), manifest);
  }
  Request request{.options = options, .assesses_impact = false};
  request.options.check_creates = false;
  Reader no_cluster;
  return prepare(no_cluster, request, {}, {{documents}}, std::move(cluster)).plan;
}

plan::Plan plan_of_manifests(plan::Options options, const Objects& documents, const Discovery& served) {
  options.runs_hooks = false;
  plan::Plan plan = plan_offline(options, documents, served);
  for (const plan::PlannedObject& each : plan.other_hooks) plan.steps.push_back({each});
  return plan;
}

Objects applied_objects(const plan::Options& options, const Objects& documents, const Discovery& served) {
  const plan::DesiredState want = plan::fit_to_cluster(compat::translate(documents, options, {}).want,
                                                       kinds::with_assumed_kinds(served, documents));
  Objects objects;
  for (const plan::Desired& each : want.objects) {
    if (each.policy.manage == plan::Manage::apply) objects.push_back(each.manifest);
  }
  return objects;
}

plan::Plan plan_of_live(kube::Client& client, const plan::Options& options) {
  const observe::AppState app = observe::load_app_state(client, options.app);
  Diagnostics warnings;
  const plan::ClusterState cluster = status::read_app(client, app, options.app, false, warnings);
  Json config = parse_json(observe::settings_of(app).order_rules).value_or(Json::object());
  if (config.is_object()) config.update({{"apiVersion", "kapp.k14s.io/v1alpha1"}, {"kind", "Config"}});
  Objects documents{Object(config)};
  for (const auto& [id, live] : cluster.live) {
    // These have had their effect already.
    documents.emplace_back(live).edit([](Json& body) {
      for (const char* key : {"kapp.k14s.io/versioned", "kapp.k14s.io/nonce"})
        erase_field(body, field_path("metadata.annotations") / key);
      erase_field(body, field_path("metadata.labels") / "kapp.k14s.io/config");
    });
  }
  for (const auto& [id, error] : cluster.unreadable)
    warnings.push_back(Object(id).problem("cannot read it: " + error.message));

  plan::Plan plan = plan_offline(options, documents, app.discovery);
  std::erase_if(plan.findings.all, [](const plan::Finding& each) {
    return each.severity != plan::Severity::error && each.code != plan::Code::dropped_edge;
  });
  for (plan::Finding& each : plan.findings.all) each.severity = plan::Severity::warning;
  for (Diagnostic& warning : warnings) plan.findings.warn(plan::Code::unreadable, std::move(warning));
  return plan;
}

}  // namespace davit::deploy
