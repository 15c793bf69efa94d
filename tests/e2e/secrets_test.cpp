// A Secret's value is in no output, whoever quotes it.
#include "base/bytes.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

void check_hidden(const Ran& ran, const std::string& value) {
  CHECK(omits(ran.all(), value));
  CHECK(omits(ran.all(), base64_encode(value)));
}

TEST_SUITE_BEGIN("secrets");

TEST_CASE_FIXTURE(Scenario, "a webhook's warning and its refusal are masked, for old values too") {
  const Webhook webhook(cluster);
  const Ran warned = deploy(secret("login, labels: {verdict: warn}", "password: first-value"));
  CHECK(says(warned.err, "login has the weak ['(hidden)', '(hidden)']"));
  check_hidden(warned, "first-value");
  for (const char* flags : {"", "-o json", "--debug"}) {
    const Ran quoted = deploy(secret("login, labels: {verdict: quote}", "password: second-value"), flags);
    CHECK(refused(quoted, {"login must keep ['(hidden)', '(hidden)']"}));
    check_hidden(quoted, "first-value");
  }
}

TEST_CASE_FIXTURE(Scenario, "a mistyped stringData is masked in a plan that the server has not checked") {
  const Ran ran =
      diff(name_space("unmade") + object("v1", "Secret", "unmade/login", "stringdata: {key: mistyped-value}"));
  CHECK(says(ran.all(), "stringdata"));
  check_hidden(ran, "mistyped-value");
}

TEST_CASE_FIXTURE(Scenario, "inspect shows neither another tool's copy of a Secret nor its digest") {
  REQUIRE(exited(deploy(secret("login"))));
  kubectl(R"(annotate secret/login tool.example.com/applied={"stringData":{"password":"earlier-value"}})");
  const Ran ran = davit("inspect -a app --raw");
  CHECK(says(ran.out, "tool.example.com/applied"));
  check_hidden(ran, "earlier-value");
  check_hidden(ran, text_of(member(at(get("secret/login"), "metadata.annotations"), "davit/digest")));
}

TEST_CASE_FIXTURE(Scenario, "a value that is also a name or one of davit's words changes neither") {
  const Ran ran = deploy(secret("login", "user: login, note: created, kind: Secret") + workload("login"));
  CHECK(says(ran.err, "created  Secret/login"));
  CHECK(says(ran.err, "created  Deployment/login"));
}

TEST_CASE_FIXTURE(Scenario, "a webhook's refusal of a Secret's delete is masked") {
  const Webhook webhook(cluster);
  REQUIRE(exited(deploy(secret("login, labels: {verdict: hold}", "password: held-value"))));
  for (const Ran& ran : {deploy(config_map("instead")), remove()}) {
    CHECK(refused(ran, {"login must keep ['(hidden)', '(hidden)']"}));
    check_hidden(ran, "held-value");
  }
}

TEST_CASE_FIXTURE(Scenario, "an image that was encrypted is shown neither by inspect nor by wait") {
  REQUIRE(exited(deploy(workload("web", {.image = "missing-private-image"}), "--wait=false")));
  kubectl(
      R"(annotate deployment/web davit/secret-fields={"spec":{"template":{"spec":{"containers":{"[name=main]":{"image":true}}}}}})");
  REQUIRE(eventually([&] { return contains(davit("inspect -a app").out, "(image "); }));
  for (const char* command : {"inspect", "inspect --tree", "inspect --tree --raw", "inspect --tree --status",
                              "inspect --tree -o json", "wait --wait-timeout 4s"}) {
    const Ran ran = davit(command + std::string(" -a app"));
    CHECK(says(ran.all(), "(hidden)"));
    check_hidden(ran, "missing-private-image");
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
