#include "support/doctor.hpp"

#include <fmt/core.h>

#include "base/environment.hpp"

namespace davit::test {

std::string DoctorScenario::bundle(const std::string& more) const {
  if (!exists("crd/bundles.example.com")) cluster.apply(definition("Bundle"));
  return custom("Bundle", "site", "serviceAccountName: installer" + more);
}

void DoctorScenario::strand(const std::string& what) const {
  await_ready("bundle/site");
  kubectl("delete " + what);
  kubectl("delete --wait=false bundle/site");
  REQUIRE(eventually([&] { return contains(to_json(get("bundle/site")), "DeleteFailed"); }));
}

void DoctorScenario::strand_namespace() const {
  kubectl("delete --wait=false namespace/" + ns);
  // The controller deletes kind after kind, in no fixed order, and writes its conditions after the last.
  REQUIRE(eventually([&] { return contains(to_json(get("namespace/" + ns)), "SomeFinalizersRemain"); }));
}

Json DoctorScenario::finding(const std::string& code, const std::string& arguments) const {
  Json found;
  Ran ran;
  eventually([&] {
    ran = davit("doctor -o json " + arguments);
    const Json document = json_of(ran);
    for (const Json& each : list_at(document, "findings")) {
      if (text_at(each, "code") == code && text_at(each, "severity") != "note") found = each;
    }
    return !found.is_null();
  });
  if (found.is_null() || ran.code != 3)
    throw std::runtime_error("the doctor does not find " + code + ":\n" + ran.all());
  return found;
}

Ran DoctorScenario::follow(const Json& advice, const std::string& key) const {
  folder.write("bin/davit", fmt::format("#!/bin/sh\nexec {} \"$@\" --yes\n", davit_program()));
  return run({"sh", "-ec", join(texts_at(advice, key), "\n")}, "",
             {{"KUBECONFIG", cluster.path("kubeconfig")},
              {"HOME", folder.path()},
              {"PATH", join({folder.path("bin"), cluster.path(""), environment("PATH")}, ":")}});
}

void DoctorScenario::cure(const Json& found, const std::string& what) const {
  CAPTURE(to_json(found));
  const Json& advice = found.at("advice").at(0);
  REQUIRE(exited(follow(advice)));
  REQUIRE(goes(what));
  CHECK(exited(follow(advice, "afterwards")));
  const Ran after = davit("doctor");
  // A Terminating Namespace may go at any moment. One that is there now was there for all of the doctor's run.
  if (!exists("namespace/" + ns)) return;
  CHECK(exited(after));
  CHECK(after.out.empty());
}

std::string chain_of(const Json& finding) {
  std::string text;
  for (const Json& line : list_at(finding, "chain"))
    text += std::string(2 * int_at(line, "depth"), ' ') + text_at(line, "message") + "\n";
  return text;
}

}  // namespace davit::test
