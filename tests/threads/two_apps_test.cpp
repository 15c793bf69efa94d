// The library, used from two threads of one process. CI runs this under ThreadSanitizer too.
#include <future>

#include "deploy/run.hpp"
#include "source/files.hpp"
#include "stack/commit.hpp"
#include "stack/file.hpp"
#include "stack/prepare.hpp"
#include "support/stacks.hpp"

namespace davit::test {
namespace {

// Keeps the names of the objects that were written, and can ask the run to stop at the first wait.
struct Recorder : deploy::Reporter {
  void on(const AppName& app, const deploy::Event& event) override {
    const auto* step = std::get_if<apply::Event>(&event);
    if (step != nullptr && step->kind == apply::Event::Kind::written) written.insert(app.name + ": " + step->id.name);
    if (step != nullptr && step->kind == apply::Event::Kind::waiting && stops_at_wait) stop.request_stop();
  }

  std::set<std::string> written;
  bool stops_at_wait = false;
  std::stop_source stop;
};

struct TwoThreads : Scenario {
  // Gives whether the run was complete.
  std::future<bool> start_run(plan::Goal goal, const std::string& name, const std::string& manifests,
                              Recorder& out) const {
    deploy::Request request{{.goal = goal, .app = {ns, name}}, deploy::Documents{objects(manifests)}};
    request.options.limits.wait_timeout = std::chrono::minutes(1);
    return std::async(std::launch::async, [this, request, &out] {
      kube::Client client(shared);
      const observe::AppState app = observe::load_app_state(client, request.options.app);
      return deploy::run_app(client, deploy::plan_app(client, request, app, out), deploy::without_asking, out,
                             out.stop.get_token())
          .outcome.complete();
    });
  }

  std::shared_ptr<kube::Cluster> shared =
      std::make_shared<kube::Cluster>(kube::load_config({.kubeconfig = cluster.path("kubeconfig")}));
  Recorder first;
  Recorder second;
};

std::string app_called(const std::string& name) {
  return account(name) + secret(name + "-login") + workload(name + "-web");
}

TEST_SUITE_BEGIN("two_apps");

TEST_CASE_FIXTURE(TwoThreads, "two threads of one process deploy an app each, and delete it") {
  for (const plan::Goal goal : {plan::Goal::deploy, plan::Goal::delete_app}) {
    const bool deploying = goal == plan::Goal::deploy;
    auto one = start_run(goal, "one", deploying ? app_called("one") : "", first);
    auto two = start_run(goal, "two", deploying ? app_called("two") : "", second);
    CHECK(one.get());
    CHECK(two.get());
    CHECK(std::exchange(first.written, {}) == std::set<std::string>{"one: one", "one: one-login", "one: one-web"});
    CHECK(std::exchange(second.written, {}) == std::set<std::string>{"two: two", "two: two-login", "two: two-web"});
    CHECK(names("deployments") == (deploying ? "one-web two-web" : ""));
    CHECK(names("configmaps", "-l davit/record") == (deploying ? "davit.one davit.two" : ""));
  }
}

TEST_CASE_FIXTURE(TwoThreads, "a new client waits for a restarting server that has answered another") {
  const auto ask = [&] { return kube::Client(shared).call({.path = "/version"}).error.message; };
  REQUIRE(ask() == "");
  const auto restart = std::async(std::launch::async, [&] { cluster.restart_api_server(); });
  while (restart.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) CHECK(ask() == "");
}

TEST_CASE_FIXTURE(TwoThreads, "stopping one run leaves the other going") {
  first.stops_at_wait = true;
  auto one = start_run(plan::Goal::deploy, "one",
                       service("slow, annotations: {stand-in/ignore: ''}", "type: LoadBalancer"), first);
  auto two = start_run(plan::Goal::deploy, "two", app_called("two"), second);
  CHECK_FALSE(one.get());
  CHECK(two.get());
  CHECK(says(value("configmap/davit.one", "data.app"), "interrupted"));
}

TEST_CASE_FIXTURE(StackScenario, "a stack is planned, deployed and deleted on many threads") {
  const stack::Listener out = [](const stack::App&, const deploy::Event&) {};
  write_stack(app("one", app_called("one")) + app("two", app_called("two"), ", needs: [one]") +
                  app("three", app_called("three")),
              "[{name: a}, {name: b, namespace: " + ns + "-b}]");
  const std::string file = folder.path("stack.yaml");
  for (const plan::Goal goal : {plan::Goal::deploy, plan::Goal::delete_app}) {
    const stack::Plan plan =
        stack::prepare(stack::read_stack(source::read_file(file), file),
                       {.base = {{.goal = goal}}, .connection = {.kubeconfig = cluster.path("kubeconfig")}}, out);
    REQUIRE(stack::errors_of(plan).empty());
    CHECK(stack::commit(plan, plan::Approval::By::flag,
                        {out, [](const stack::App&, const stack::AppOutcome&) {}, [] {}}, {})
              .errors.empty());
    CHECK(names("deployments") == (goal == plan::Goal::deploy ? "one-web three-web two-web" : ""));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
