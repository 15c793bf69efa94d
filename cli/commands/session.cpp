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
  client_ = std::make_unique<kube::Client>(std::make_shared<kube::Cluster>(std::move(config)), on_warning,
                                           global.debug ? trace : nullptr);
  return *client_;
}

std::string Session::ns_or(const std::string& context_ns) const {
  return global.ns.empty() ? checked_namespace(context_ns, "the context's namespace")
                           : checked_namespace(global.ns, "--namespace");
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
