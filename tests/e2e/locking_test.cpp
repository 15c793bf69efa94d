// Runs that race, die or are interrupted.
#include <csignal>

#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

// A deploy that holds the lock until the Service is given an address, and has one more write to make after that.
struct Held : Scenario {
  [[nodiscard]] std::unique_ptr<Process> start_held() const {
    auto deploying = start("deploy -a app -y", manifests);
    REQUIRE(deploying->prints("no load balancer address yet"));
    return deploying;
  }
  void let_go() const {
    patch("service/slow --subresource status", "status: {loadBalancer: {ingress: [{ip: 127.78.0.2}]}}");
  }

  std::string manifests =
      service("slow, annotations: {stand-in/ignore: ''}", "type: LoadBalancer") +
      config_map("after, annotations: {config.kubernetes.io/depends-on: /namespaces/" + ns + "/Service/slow}");
};

TEST_SUITE_BEGIN("locking");

TEST_CASE_FIXTURE(Held, "a second writer is told who holds the lock, or queues and plans afresh") {
  const auto first = start_held();
  CHECK(refused(deploy(config_map("other")), {"is locked by", "(pid ", ", since 20", "--lock-timeout"}));
  CHECK(exited(diff(config_map("other")), 3));
  const auto second = start("deploy -a app -y --lock-timeout 2m", config_map("other"));
  REQUIRE(second->prints("waiting for the lock"));
  let_go();
  CHECK(exited(first->wait()));
  CHECK(says(second->wait().out, "1 created, 2 deleted"));
}

TEST_CASE_FIXTURE(Held, "a holder that stalls loses its lock unaided, and then writes no more") {
  const QuickTakeover quick;
  const auto first = start_held();
  first->signal(SIGSTOP);
  const Ran second = deploy(manifests.substr(0, manifests.rfind("---")), "--wait=false");
  let_go();
  first->signal(SIGCONT);
  CHECK(exited(second));
  CHECK(refused(first->wait(), {"another run took the app's lock"}));
  CHECK_FALSE(exists("configmap/after"));
}

TEST_CASE_FIXTURE(Held, "a signal stops new writes, saves the record, frees the lock and says where things stand") {
  for (const int signal : {SIGINT, SIGTERM}) {
    const auto deploying = start_held();
    deploying->signal(signal);
    const Ran ran = deploying->wait();
    CHECK(exited(ran, 128 + signal));
    CHECK(says(ran.err, "1 not started"));
    CHECK_FALSE(has(get("configmap/davit.app"), "data.lock"));
    CHECK(says(davit("list").out, "interrupted"));
  }
  CHECK(says(remove().out, "1 deleted"));
}

TEST_CASE_FIXTURE(Held, "kapp-controller kills a deploy and deletes at once, which waits out the dead lock") {
  const QuickTakeover quick;
  const Variables of_controller{{"KAPP_KUBECONFIG_YAML", source::read_file(cluster.path("kubeconfig"))}};
  const std::string tail =
      " --app web.app --namespace " + ns + " --app-namespace " + ns + " --kubeconfig=/dev/null --yes";
  const auto deploying =
      cluster.start_davit("deploy --app-metadata-file-output " + folder.path("metadata") +
                              " --prev-app web-ctrl -f - --app-changes-max-to-keep=5 --apply-timeout=5m" + tail,
                          Process::Input::pipe, of_controller);
  deploying->type(manifests);
  deploying->close_input();
  REQUIRE(deploying->prints("no load balancer address yet"));
  deploying->signal(SIGKILL);
  const Ran deleted = cluster.davit("delete --prev-app web-ctrl" + tail, "", of_controller);
  CHECK(exited(deleted));
  CHECK(says(deleted.err, "waiting for the lock"));
  CHECK(names("services,configmaps") == "kube-root-ca.crt");
}

TEST_CASE_FIXTURE(Held, "a second signal exits at once") {
  const auto deploying = start_held();
  for (const int signal : {SIGSTOP, SIGINT, SIGTERM, SIGCONT}) deploying->signal(signal);
  CHECK(deploying->wait().code >= 130);
  CHECK(has(get("configmap/davit.app"), "data.lock"));
}

TEST_CASE_FIXTURE(Scenario, "ten deploys that race leave exactly one of the ten inputs") {
  const std::string home = ns + "-raced";
  std::vector<std::unique_ptr<Process>> racers;
  for (int i = 0; i < 10; ++i) {
    const std::string n = "n" + std::to_string(i);
    racers.push_back(start("deploy -a app -y --lock-timeout 3m -n " + home,
                           name_space(home) + secret("shared, labels: {by: " + n + "}") + secret(n) + account(n)));
  }
  for (const auto& racer : racers) CHECK(exited(racer->wait()));
  const std::string winner = text_at(cluster.get("secret/shared -n " + home), "metadata.labels.by");
  CHECK(words(replace_all(cluster.kubectl("get secrets,serviceaccounts -l !davit/revision -o name -n " + home), "\n",
                          " ")) ==
        Words{"secret/" + winner, "secret/shared", "serviceaccount/default", "serviceaccount/" + winner});
  CHECK(says(cluster.davit("delete -a app --diff-run -n " + home).out, "4 to delete."));
}

TEST_CASE_FIXTURE(Held, "a deploy outlasts a restart of the API server") {
  const auto deploying = start_held();
  cluster.restart_api_server();
  let_go();
  CHECK(exited(deploying->wait()));
  CHECK(exists("configmap/after"));
}

}  // namespace
}  // namespace davit::test
