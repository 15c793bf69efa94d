#include "commands/session.hpp"

#include <fmt/core.h>

#include "compat/policies.hpp"
#include "source/load.hpp"

namespace davit::cli {

kube::Client& Session::client() {
  if (client_) return *client_;
  kube::Config config = kube::load_config(global.connection);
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
  return *client_;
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

Objects Session::load(const PlanOptions& given, const std::function<void()>& meanwhile) {
  manifest::Loaded loaded = source::load({given.files, given.as_given.kapp.allow_empty}, meanwhile);
  console.warn(loaded.warnings);
  return std::move(loaded.objects);
}

plan::DesiredState Session::desired_state(const PlanOptions& given) {
  plan::DesiredState want =
      compat::translate(load(given), options_of(given, plan::Goal::deploy, offline_ns()), {}).want;
  want.findings = {};  // They are for a deploy to report.
  return want;
}

void Session::approve(const std::string& question) {
  if (!global.yes && !console.confirm(question, false)) throw Error("not approved");
}

}  // namespace davit::cli
