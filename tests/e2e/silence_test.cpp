// A connection that dies without a word, and a server that stops answering.
#include <csignal>

#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

struct Relayed : Scenario {
  // Returns once it is waiting for a Service of the app's name.
  [[nodiscard]] std::unique_ptr<Process> start_waiting(const std::string& app, const std::string& flags) const {
    auto deploying = start("deploy -y --request-timeout 3s -a " + app + " --kubeconfig " + kubeconfig + " " + flags,
                           service(app + ", annotations: {stand-in/ignore: ''}", "type: LoadBalancer"));
    REQUIRE(deploying->prints("no load balancer address yet"));
    return deploying;
  }

  Server relay{cluster, "relay " + split(cluster.server(), ':').back()};
  std::string kubeconfig =
      folder.write("kubeconfig", replace_all(source::read_file(cluster.path("kubeconfig")), cluster.server(),
                                             "https://127.0.0.1:" + relay.port()));
};

TEST_SUITE_BEGIN("silence");

TEST_CASE_FIXTURE(Relayed, "a connection that falls silent is replaced") {
  const auto deploying = start_waiting("app", "--wait-timeout 1m");
  relay.tell("open");
  kubectl("annotate service/app stand-in/ignore-");
  const Ran ran = deploying->wait();
  CHECK(exited(ran));
  CHECK(says(ran.err, "connecting again"));
}

TEST_CASE_FIXTURE(Relayed, "a run whose server stops answering says so and ends, at its timeout or on a signal") {
  const auto stopped = start_waiting("stopped", "--wait-timeout 10m");
  const auto timed = start_waiting("timed", "--wait-timeout 10s");
  relay.tell("all");
  REQUIRE(stopped->prints("no answer from https://127.0.0.1"));
  stopped->signal(SIGTERM);
  for (Process* each : {stopped.get(), timed.get()}) REQUIRE(eventually([&] { return !each->running(); }));
  CHECK(exited(stopped->wait(), 128 + SIGTERM));
  CHECK(refused(timed->wait(), {"not ready after 10s", "cannot save the app's record", "has not answered for"}));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
