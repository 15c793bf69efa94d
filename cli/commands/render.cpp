#include <fmt/core.h>

#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "commands/stack.hpp"
#include "deploy/order_preview.hpp"
#include "manifest/yaml_writer.hpp"
#include "stack/requests.hpp"

namespace davit::cli {
namespace {

struct RenderOptions {
  PlanOptions plan;
  bool shows_secrets = false;
  bool offline = false;
};

bool has_cluster(Session& session) {
  try {
    session.client();
    return true;
  } catch (const Error& error) {
    if (!kube::context_names(session.global.connection).empty()) throw;
    session.console.warn(Diagnostic{fmt::format("{}, so the chart is rendered for none", error.what())});
    return false;
  }
}

void print_manifests(const state::Input& request, const Discovery& discovery, bool shows_secrets, Console& console) {
  Json& list = console.document()["manifests"] = Json::array();
  const plan::Plan plan = deploy::plan_of_manifests(request.options, request.documents, discovery);
  throw_if_any(plan.findings.of(plan::Severity::error));
  for (const plan::Step& step : plan.steps) {
    if (!step.policy.is_written() && !step.policy.hook) continue;
    const Json& body = list.emplace_back(shows_secrets ? step.object.body()
                                                       : diff::shown_as_manifest(step.object, step.policy.fields));
    console.out() << "---\n# Source: " << render::one_line(printable(step.object.source().str())) << "\n"
                  << manifest::to_yaml(body);
  }
}

int render_stack(const RenderOptions& options, Session& session) {
  Console& console = session.console;
  console.document()["apps"] = Json::array();
  const stack::Plan plan = read_stack_order(
      options.plan, options.offline || kube::context_names(session.global.connection).empty(), session);
  const std::vector<deploy::Request> requests = stack::requests_of(plan);
  int code = exit_success;
  for (std::size_t index = 0; index < plan.apps.size(); ++index) {
    const stack::App& app = plan.apps[index];
    if (!app.is_selected || app.role != stack::App::Role::deployed) continue;
    console.out() << "# App: " << app.label << "\n";
    state::Input request{requests[index].options, app.rendered.documents};
    // A Namespace that it shares is still one of its manifests.
    for (const Object& each : request.documents) request.options.owned_by_others.erase(each.id());
    Json own = console.apart([&] {
      for (const plan::Finding& each : app.rendered.findings.all) console.warn(each.text);
      print_manifests(request, app.state.discovery, options.shows_secrets, console);
    });
    if (!at(own, "errors").empty()) code = exit_error;
    own.update(
        {{"app", {{"name", app.entry.app.name}, {"namespace", app.entry.app.ns}}}, {"target", app.entry.target}});
    console.document()["apps"].push_back(std::move(own));
  }
  return code;
}

int run_render(const RenderOptions& options, Session& session) {
  if (is_for_stack(options.plan.app, session)) return render_stack(options, session);
  session.console.document()["manifests"] = Json::array();
  const bool asks = !options.offline && !options.plan.inputs.chart.reference.empty() && has_cluster(session);
  observe::AppState app;
  const state::Input request = session.rendered(options.plan, plan::Goal::deploy, asks ? &app : nullptr);
  if (!asks && !options.plan.app.ns.empty())
    session.console.warn(Diagnostic{"--app-namespace has no effect: the app's record is not read"});
  if (!asks && !options.plan.inputs.regenerated.empty())
    session.console.warn(Diagnostic{"--regenerate has no effect without a cluster: every value is new"});
  print_manifests(request, app.discovery, options.shows_secrets, session.console);
  return exit_success;
}

}  // namespace

Command render_command(Session& session) {
  const auto options = std::make_shared<RenderOptions>();
  const Flags own = {
      flags_of(options->plan.inputs, {InputGroup::regenerate}).front(),
      {"--show-secrets", &options->shows_secrets, "", "Print the values of Secrets, and those that were encrypted"},
      {"--offline", &options->offline, "", "Render a chart without asking a cluster"},
      output_flag(session.global),
  };
  return {
      .name = "render",
      .summary = "Print the manifests that a deploy would apply",
      .examples = {"davit render -a shop -n shop --chart ./chart --values prod.yaml", "davit render -k overlays/prod"},
      .flags =
          app_flags(options->plan.app, false) + input_flags(options->plan) + stack_run_flags(options->plan.app) + own,
      .run = [options, &session] { return run_render(*options, session); },
  };
}

}  // namespace davit::cli
