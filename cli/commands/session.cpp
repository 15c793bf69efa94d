#include "commands/session.hpp"

#include <fmt/core.h>

#include "args/flags.hpp"
#include "base/text.hpp"
#include "compat/policies.hpp"
#include "stack/targets.hpp"

namespace davit::cli {

kube::Client& Session::client() {
  if (!client_) use(kube::load_config(global.connection));
  return *client_;
}

void Session::use(kube::Config config) {
  console.name_cluster(fmt::format("Target cluster '{}'", config.server));
  client_ =
      std::make_unique<kube::Client>(std::make_shared<kube::Cluster>(std::move(config)), console.listeners(global));
}

std::string Session::ns_or(const std::string& context_ns) const {
  return global.ns.empty() ? checked_namespace(context_ns, "the context's namespace")
                           : checked_namespace(global.ns, "--namespace");
}

std::string Session::ns_for(const AppOptions& given) {
  std::string usual = ns();
  const bool may_differ =
      global.ns.empty() && client().config().ns_is_of_pod && usual != "default" && app_of(given, usual).has_record();
  if (!may_differ || !observe::lives_in_default(client(), {given.ns, given.name}, usual)) return usual;
  console.warn(Diagnostic{
      .message = fmt::format("the app {} stays in the namespace default, although this pod's is {}", given.name, usual),
      .hint = "Pass -n default to say so."});
  return "default";
}

std::string Session::offline_ns() const {
  kube::Config config;
  try {
    config = kube::load_config(global.connection);
  } catch (const Error&) {
    if (!global.connection.kubeconfig.empty() || !global.connection.context.empty()) throw;
  }
  return ns_or(config.ns);
}

deploy::Request Session::request(const ChangeOptions& given, plan::Goal goal, const std::string& ns) const {
  deploy::Request request = request_of(given, goal, ns);
  request.options.connection_flags = stack::flags_for(global.connection);
  return request;
}

deploy::Sources Session::load(const PlanOptions& given, const std::function<void()>& meanwhile) const {
  const source::Inputs& inputs = given.inputs;
  source::Inputs unused;
  if (global.given.contains("--chart")) require(global, "--chart", !inputs.chart.reference.empty());
  if (inputs.chart.reference.empty()) forbid(global, flags_of(unused, {InputGroup::chart}), "applies only to --chart");
  if (inputs.kustomizations.empty()) forbid(global, flags_of(unused, {InputGroup::kustomize}), "applies only to -k");
  if (is_among("-", inputs.files) && std::ranges::count(inputs.chart.values, "-", &source::Text::name) > 0)
    throw Error("-f and --values cannot both read standard input");
  deploy::Sources sources = deploy::load_sources(inputs, given.as_given.kapp.allow_empty, meanwhile);
  if (!sources.chart && !sources.render_again) forbid(global, {{"--regenerate"}}, "applies only to --chart");
  return sources;
}

state::Input Session::rendered(const PlanOptions& given, plan::Goal goal, observe::AppState* app) {
  require_input(given);
  deploy::Request request{options_of(given, goal, offline_ns()), load(given)};
  request.options.preview = true;
  request.options.connection_flags = stack::flags_for(global.connection);
  const bool asks = app != nullptr && !given.inputs.chart.reference.empty();
  if (asks) *app = observe::load_app_state(client(), request.options.app);
  const auto reader = asks ? deploy::reader_of(client()) : std::make_unique<deploy::Reader>();
  deploy::Rendered rendered = deploy::render(*reader, request, asks ? *app : observe::AppState());
  console.warn(rendered.findings.of(plan::Severity::warning));
  throw_if_any(rendered.findings.of(plan::Severity::error));
  return {std::move(request.options), std::move(rendered.documents)};
}

plan::DesiredState Session::desired_state(const PlanOptions& given, bool asks_cluster) {
  observe::AppState app;
  state::Input request = rendered(given, plan::Goal::deploy, asks_cluster ? &app : nullptr);
  plan::DesiredState want = compat::translate(std::move(request.documents), request.options, {}).want;
  want.findings = {};  // They are for a deploy to report.
  return want;
}

void Session::approve(const std::string& question) {
  if (!global.yes && !console.confirm(question, false)) throw Error("not approved");
}

}  // namespace davit::cli
