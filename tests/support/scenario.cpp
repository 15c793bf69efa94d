#include "support/scenario.hpp"

#include <stdexcept>

#include <fmt/core.h>

namespace davit::test {
namespace {

// A test that goes wrong should fail, not wait a quarter of an hour. A later flag overrides this.
const std::string bounded = " --wait-timeout 60s ";

int scenarios = 0;

}  // namespace

Scenario::Scenario() : ns("test-" + std::to_string(++scenarios)) {
  cluster.create_namespace(ns);
  cluster.audit();
}

Ran Scenario::deploy(const std::string& manifests, const std::string& flags) const {
  return davit("deploy -a app -y -f -" + bounded + flags, manifests);
}
Ran Scenario::diff(const std::string& manifests, const std::string& flags) const {
  return davit("diff -a app --exit-code -f - " + flags, manifests);
}
Ran Scenario::remove(const std::string& flags) const { return davit("delete -a app -y" + bounded + flags); }
Ran Scenario::davit(const std::string& arguments, std::string_view input) const {
  return cluster.davit("-n " + ns + " " + arguments, input, variables);
}

std::unique_ptr<Process> Scenario::start(const std::string& arguments, const std::string& manifests,
                                         Process::Input input) const {
  const std::string file =
      manifests.empty()
          ? ""
          : " -f " + folder.write(std::to_string(std::hash<std::string>()(manifests)) + ".yaml", manifests);
  return cluster.start_davit("-n " + ns + " " + arguments + file, input, variables);
}

std::string Scenario::kubectl(const std::string& arguments, std::string_view input) const {
  return cluster.kubectl("-n " + ns + " " + arguments, input);
}
void Scenario::apply(const std::string& manifests) const { cluster.apply(manifests, "-n " + ns); }
Json Scenario::get(const std::string& what) const { return cluster.get("-n " + ns + " " + what); }

void Scenario::patch(const std::string& what, const std::string& change) const {
  kubectl("patch --type merge " + what + " --patch-file " + folder.write("patch.json", to_json(yaml(change))));
}

void Scenario::await_ready(const std::string& what) const {
  cluster.kubectl("wait --for condition=Ready --timeout 60s -n " + ns + " " + what);
}

std::string Scenario::user_with(const std::string& rules) const {
  const std::string marker = "{apiGroups: [''], resources: [podtemplates], verbs: [get]}";
  const std::string user = "user-of-" + ns;
  apply(role("Role", "user", marker + ", " + rules) +
        binding("RoleBinding", "user", "Role/user", "{kind: User, name: " + user + "}"));
  cluster.await_rights(user, "get podtemplates -n " + ns);
  return " --as " + user;
}

std::string Scenario::names(const std::string& kind, const std::string& flags) const {
  const Json all = get(kind + " " + flags);
  return join(mapped(list_at(all, "items"), [](const Json& each) { return text_at(each, "metadata.name"); }), " ");
}

std::string Scenario::value(const std::string& what, std::string_view path) const {
  const Json found = at(get(what), path);
  return found.is_string() ? text_of(found) : to_json(found);
}

Json json_of(const Ran& ran) {
  const auto document = parse_json(ran.out);
  if (!document) throw std::runtime_error("not one JSON document:\n" + ran.all());
  return *document;
}

std::string kapp(const std::map<std::string, std::string>& annotations) {
  Json map;
  for (const auto& [key, text] : annotations) map["kapp.k14s.io/" + key] = text;
  return ", annotations: " + to_json(map);
}

std::string kapp_config(const std::string& rules) {
  return "---\napiVersion: kapp.k14s.io/v1alpha1\nkind: Config\n" + rules + "\n";
}

Ran Scenario::killed_at(int write, const std::string& arguments, const std::string& after, bool interrupts) const {
  return run(words(fmt::format("python3 tests/helpers/faults.py --calm {} --after={} {} {} 0 {} {} {}",
                               interrupts ? "--interrupt" : "", after, cluster.path("pki"),
                               split(cluster.server(), ':').back(), write, davit_program(), arguments)),
             "", variables);
}

}  // namespace davit::test
