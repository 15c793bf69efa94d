// What a command works with: the global options, the console, and the cluster once it is needed.
#pragma once

#include "deploy/run.hpp"
#include "plan/desired_state.hpp"
#include "ui/console.hpp"

namespace davit::cli {

class Session {
 public:
  explicit Session(const std::vector<std::string>& words) : console(words) {}

  GlobalOptions global;
  Console console;
  // Freeing a large plan takes a tenth of the run, so the last one is left to the end of the process.
  std::optional<deploy::Report> last_report;

  // Reads the kubeconfig the first time.
  kube::Client& client();
  // Another cluster, from here on.
  void use(kube::Config config);
  // That of -n, or else of the context. The second also works without a kubeconfig.
  std::string ns() { return ns_or(client().config().ns); }
  [[nodiscard]] std::string offline_ns() const;
  // The same, but an app that is in `default` stays there when the namespace is only that of davit's pod.
  std::string ns_for(const AppOptions& given);
  AppName app(const AppOptions& given) { return app_of(given, ns_for(given)); }

  // What the flags ask of one app in this cluster.
  [[nodiscard]] deploy::Request request(const ChangeOptions& given, plan::Goal goal, const std::string& ns) const;

  // Parses while `meanwhile` runs.
  deploy::Sources load(const PlanOptions& given, const std::function<void()>& meanwhile = [] {}) const;

  // For commands that only look at manifests. Their chart is rendered: for the cluster if there is `app`, which gets
  // the app's state.
  state::Input rendered(const PlanOptions& given, plan::Goal goal, observe::AppState* app = nullptr);
  // What a deploy of them would apply, for commands that only derive other manifests from that.
  plan::DesiredState desired_state(const PlanOptions& given, bool asks_cluster);
  // Throws unless the user agrees, or has passed --yes.
  void approve(const std::string& question);

 private:
  [[nodiscard]] std::string ns_or(const std::string& context_ns) const;

  std::unique_ptr<kube::Client> client_;
};

}  // namespace davit::cli
