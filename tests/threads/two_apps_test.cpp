// The library, used from two threads of one process. CI runs this under ThreadSanitizer too.
#include <future>

#include "kube/client.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

Words list_namespaces(const std::string& kubeconfig) {
  kube::Client client(kube::load_config({.kubeconfig = kubeconfig}), [](const std::string&) {});
  const kube::Reply reply = client.call({.path = "/api/v1/namespaces"});
  Words names;
  for (const Json& item : list_at(reply.body, "items")) names.push_back(text_at(item, "metadata.name"));
  return names;
}

TEST_SUITE_BEGIN("two_apps");

TEST_CASE_FIXTURE(Scenario, "two threads, each with a client of its own, read the cluster at once") {
  auto first = std::async(std::launch::async, list_namespaces, cluster.path("kubeconfig"));
  auto second = std::async(std::launch::async, list_namespaces, cluster.path("kubeconfig"));
  CHECK(is_among(ns, first.get()));
  CHECK(is_among(ns, second.get()));
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
