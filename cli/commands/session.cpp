#include "commands/session.hpp"

#include <fmt/core.h>

#include "args/flags.hpp"
#include "base/text.hpp"
#include "compat/policies.hpp"
#include "deploy/documents.hpp"

namespace davit::cli {
namespace {

void check_source_flags(const PlanOptions& given, const GlobalOptions& global) {
  PlanOptions unused;
  if (global.given.contains("--chart")) require(global, "--chart", !given.chart.reference.empty());
  if (given.chart.reference.empty())
    forbid(global, chart_flags(unused) + Flags{regenerate_flag(unused)}, "applies only to --chart");
  if (given.inputs.kustomizations.empty()) forbid(global, {{"--kustomize-option"}}, "applies only to -k");
  if (is_among("", given.inputs.kustomizations)) throw Error("--kustomize is empty");
  if (is_among("", given.regenerated))
    throw Error("--regenerate= is empty", "Write --regenerate, or --regenerate=KIND/NAME.");
  if (is_among("-", given.inputs.files) && is_among("-", given.chart.values))
    throw Error("-f and --values cannot both read standard input");
}

}  // namespace

kube::Client& Session::client() {
  if (!client_) use(kube::load_config(global.connection));
  return *client_;
}

void Session::use(kube::Config config) {
  console.name_cluster(fmt::format("Target cluster '{}'", config.server));
  const auto on_warning = [this](const std::string& text) {
    if (global.server_warnings) console.warn(Diagnostic{"the server says: " + text});
  };
  const kube::Client::Listener trace = [this](const std::string& text) {
    console.err() << console.err_style()("debug: " + text, render::Colour::dim) + "\n";
  };
  client_ = std::make_unique<kube::Client>(
      std::make_shared<kube::Cluster>(std::move(config)),
      kube::Client::Listeners{on_warning, [this](const std::string& text) { console.notice(text); },
                              global.debug ? trace : nullptr});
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

void Session::load(const PlanOptions& given, deploy::Request& request, const std::function<void()>& meanwhile) {
  check_source_flags(given, global);
  std::shared_ptr<const source::Chart> chart;
  if (!given.chart.reference.empty())
    chart = std::make_shared<source::Chart>(source::load_chart(given.chart, given.inputs.timeout));
  if (chart && chart->path == given.chart.reference && !is_among(given.chart.version, {"", chart->version})) {
    console.warn(Diagnostic{
        fmt::format("--chart-version has no effect on a chart on this machine, which is {}", chart->version)});
  }
  manifest::Loaded loaded = source::load(given.inputs, given.as_given.kapp.allow_empty, meanwhile);
  console.warn(loaded.warnings);
  append(request.documents, std::move(loaded.objects));
  if (!chart) return;
  deploy::ChartRequest wanted{std::move(chart), given.regenerated};
  // That is how the parser gives a flag without a value.
  std::ranges::replace(wanted.regenerated, std::string("true"), std::string());
  request.to_render = std::move(wanted);
}

deploy::Request Session::rendered(const PlanOptions& given, plan::Goal goal, observe::AppState* app) {
  require_input(given);
  deploy::Request request{{options_of(given, goal, offline_ns())}};
  request.options.preview = true;
  load(given, request);
  observe::AppState none;
  const bool asks = app != nullptr && request.to_render;
  if (asks) *app = observe::load_app_state(client(), request.options.app);
  request = deploy::with_documents(asks ? &client() : nullptr, std::move(request), asks ? *app : none);
  // Nothing is deployed from it, so a chart that could not look anything up is still worth seeing.
  for (const plan::Finding& each : request.findings.all) {
    if (each.severity == plan::Severity::error && each.code != plan::Code::lookup) throw Error(Diagnostics{each.text});
    console.warn(each.text);
  }
  return request;
}

plan::DesiredState Session::desired_state(const PlanOptions& given, bool asks_cluster) {
  observe::AppState app;
  deploy::Request request = rendered(given, plan::Goal::deploy, asks_cluster ? &app : nullptr);
  plan::DesiredState want = compat::translate(std::move(request.documents), request.options, {}).want;
  want.findings = {};  // They are for a deploy to report.
  return want;
}

void Session::approve(const std::string& question) {
  if (!global.yes && !console.confirm(question, false)) throw Error("not approved");
}

}  // namespace davit::cli
