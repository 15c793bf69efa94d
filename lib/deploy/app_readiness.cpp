#include "deploy/app_readiness.hpp"

#include <fmt/core.h>

#include "apply/executor.hpp"
#include "base/containers.hpp"
#include "compat/readiness.hpp"
#include "deploy/masking.hpp"
#include "kinds/names.hpp"
#include "observe/reads.hpp"
#include "plan/waits.hpp"
#include "state/lock.hpp"
#include "state/revisions.hpp"

namespace davit::deploy {
namespace {

// A bad annotation on a live object is not the manifests' fault, so it only gets a warning.
class LivePolicies {
 public:
  explicit LivePolicies(const observe::AppState& app)
      : config_(compat::remembered_readiness(observe::settings_of(app))) {}

  const plan::Policy& of(const Object& live) {
    const auto [entry, is_new] = known_.try_emplace(live.id());
    if (is_new) entry->second = compat::waiting_policy(live, config_, {}, findings_);
    return entry->second;
  }
  status::RuleOf rule_of() {
    return [this](const Object& live) { return of(live).health; };
  }
  [[nodiscard]] Diagnostics warnings() const { return findings_.of(plan::Severity::error); }

 private:
  compat::Config config_;
  std::map<ObjectId, plan::Policy> known_;
  plan::Findings findings_;
};

// Each object is a step that writes nothing. One that cannot be waited for is an error.
plan::Plan plan_of_waits(const AppName& app, const plan::ClusterState& cluster, LivePolicies& policies) {
  plan::Plan plan{.options = {.app = app, .now = Duration(time_now().time_since_epoch()).count()},
                  .app_id = cluster.app_id};
  for (const auto& [id, entry] : cluster.inventory) {
    if (!entry.finished.empty()) continue;
    if (const Object* live = cluster.find(id)) {
      plan.steps.push_back({{*live, *cluster.discovery.preferred(id.group_kind()), *live, policies.of(*live)}});
    } else if (cluster.unreadable.contains(id)) {
      plan.findings.error(plan::Code::unreadable, Object(id), "cannot read it: " + cluster.unreadable.at(id).message);
    } else if (!cluster.sought.contains(id) && cluster.discovery.unavailable().contains(id.group)) {
      plan.findings.error(plan::Code::unreadable, Object(id), "its API server does not answer");
    } else {
      plan.findings.error(plan::Code::missing_reference, Object(id), "it is missing");
    }
  }
  plan.order = graph::Dag(plan.steps.size());
  return plan;
}

}  // namespace

std::vector<status::Inspected> judge(Objects documents, Diagnostics& warnings) {
  plan::DesiredState want;
  compat::Config config = compat::extract_config(documents, want);
  compat::extract_readiness_rules(documents, config, want);
  std::vector<status::Inspected> rows;
  Objects pods;
  for (const Object& each : documents) {
    rows.push_back(status::describe(each, compat::waiting_policy(each, config, want.options, want.findings).health));
    if (each.is(kinds::pod)) pods.push_back(each);
  }
  throw_if_any(want.findings.of(plan::Severity::error));
  if (rows.empty()) throw Error("the input holds only rules, and no object to judge");
  append(warnings, want.findings.of(plan::Severity::warning));
  status::add_pod_troubles(rows, pods);
  return rows;
}

std::vector<status::Inspected> inspect_app(kube::Client& client, const AppName& app,
                                           const status::InspectOptions& options, Diagnostics& warnings) {
  const observe::AppState app_state = observe::load_app_state(client, app);
  LivePolicies policies(app_state);
  std::vector<status::Inspected> rows = status::inspect(client, app_state, app, policies.rule_of(), options, warnings);
  append(warnings, policies.warnings());
  return rows;
}

observe::AppState state_at_rest(kube::Client& client, const AppName& name, Duration timeout, Reporter& out) {
  observe::AppState app = observe::load_app_state(client, name);
  if (!app.record || app.record->lock.token.empty()) return app;
  out.on(name,
         Notice{fmt::format("waiting for the run of {}, since {}", app.record->lock.holder, app.record->lock.since)});
  state::await_lock(client, *app.record, timeout, "--wait-timeout");
  return observe::load_app_state(client, name);
}

Awaited wait_for_app(kube::Client& client, const plan::Options& options, Reporter& out) {
  const AppName& app = options.app;
  const plan::Limits& limits = options.limits;
  const observe::AppState app_state = state_at_rest(client, app, limits.wait_timeout, out);
  Diagnostics warnings;
  plan::ClusterState cluster = status::read_app(client, app_state, app, false, warnings);
  LivePolicies policies(app_state);
  status::read_for_rules(client, policies.rule_of(), cluster);
  plan::Plan plan = plan_of_waits(app, cluster, policies);
  plan::ask_about_waits(plan, cluster);
  if (std::ranges::any_of(plan.steps, [](const plan::Step& step) { return step.object.is(kinds::claim); }))
    cluster.list(kinds::storage_class, "", true);
  observe::read(client, cluster);
  plan::decide_waits(plan, cluster);

  append(warnings, policies.warnings());
  if (app_state.record && !cluster.record.last_succeeded) {
    warnings.push_back({.message = "the app's last run did not succeed, so its objects may not be what that asked for",
                        .hint = state::see_history(app, options.connection_flags)});
  }
  for (const Diagnostic& warning : warnings) out.on(app, Warning{warning});
  throw_if_any(plan.findings.of(plan::Severity::error));

  out.on(app, Started{plan});
  Awaited result;
  Masking masking(plan, &out);
  const auto report = [&](const apply::Event& event) {
    if (event.kind == apply::Event::Kind::warning) ++result.doubtful;
    masking.on(app, event);
  };
  const apply::Callbacks callbacks{report, [&] { out.on(app, Tick{}); }, [] { return kube::WriteGate::now; }};
  result.failures = apply::execute(client, plan, app_state.discovery, limits, callbacks).failures;
  for (Diagnostic& each : result.failures) masking.mask(each);
  out.on(app, Finished{});
  return result;
}

}  // namespace davit::deploy
