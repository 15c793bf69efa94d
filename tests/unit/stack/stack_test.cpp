// The stack file, and which apps need which.
#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "stack/file.hpp"
#include "stack/relations.hpp"
#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

const std::string stack_head = "apiVersion: davit/v1\nkind: Stack\nname: platform\n";

std::string problems_of_stack(const std::string& text) {
  std::string all;
  try {
    stack::read_stack(stack_head + text, "s.yaml");
  } catch (const Error& error) {
    for (const Diagnostic& each : error.problems())
      all += std::to_string(each.where.line) + " " + each.message + " " + each.hint + "\n";
  }
  return all;
}

// Such as "0>1 required".
std::string relations_among(const Words& manifests) {
  std::vector<stack::AppObjects> apps;
  Objects all;
  for (const std::string& each : manifests) append(all, apps.emplace_back(stack::AppObjects{objects(each)}).objects);
  Words found;
  for (const stack::Relation& each : stack::relations_of(apps, kinds::assumed_discovery(all)).all) {
    const char* kind =
        std::array{"required", "helpful", "webhook", "order", "controller"}.at(static_cast<std::size_t>(each.kind));
    found.push_back(std::to_string(each.app) + ">" + std::to_string(each.needed) + " " + kind);
  }
  return join(found, ", ");
}

TEST_CASE("all that is wrong with a stack file is reported together, by line") {
  const std::string problems = problems_of_stack(R"(targets:
- {name: a, needs: [b]}
- {name: b, needs: [a], waitTimeout: 5 minutes}
apps:
- name: web
  kustomise: web
- name: db
  helm: {chart: db, version: 1.10}
  files: [db]
  needs: [webb]
- name: db
  command: make
  overrides: {c: {}}
)");
  for (const char* expected :
       {"is part of a loop", "6 targets[1].waitTimeout: \"5 minutes\" is not a duration",
        "9 apps[0].kustomise: unknown field Did you mean kustomize?", "10 apps[1]: has more than one source",
        "11 apps[1].helm.version: expected a string", "13 apps[1].needs: there is no app webb Did you mean web?",
        "14 apps[2].name: there is another called db", "15 apps[2].command: expected a list",
        "16 apps[2].overrides.c: there is no target c"})
    CHECK(says(problems, expected));
  CHECK(omits(problems, "has no source"));
  CHECK(says(problems_of_stack("apps: [{name: a, files: [a]}]\napps: []\n"), "apps"));
}

TEST_CASE("a stack file may have a comment in Latin-1, but no key twice") {
  const std::string apps = "# caf\xE9\napps: [{name: a, files: [a]}]\n";
  CHECK(problems_of_stack(apps).empty());
  CHECK(problems_of_stack(apps + "apps: []\n").starts_with("6 the key apps appears twice"));
  CHECK(problems_of_stack("apps: [{name: a, files: [a], files: [b]}]\n").starts_with("4 the key files"));
}

TEST_CASE("between apps, only what an object names is needed") {
  const std::string user =
      workload("ns/web", {.pod = "serviceAccountName: robot", .container = "envFrom: [{secretRef: {name: login}}]"});
  CHECK(relations_among({user, secret("ns/login"), account("ns/robot"), name_space("ns")})
            .starts_with("0>3 required, 0>1 required, 0>2 required"));
  CHECK(relations_among({custom("Cart", "ns/a"), identity("ns", "robot"), secret("ns/login")}).empty());
  CHECK(relations_among({workload("ns/web"), binding("ClusterRoleBinding", "all", "ClusterRole/view",
                                                     "{kind: Group, name: 'system:authenticated'}")})
            .empty());
  CHECK(relations_among({account("ns/robot") + workload("ns/web", {.pod = "serviceAccountName: robot"}),
                         binding("RoleBinding", "other/b", "ClusterRole/view", subject("ns", "robot"))}) ==
        "0>1 helpful");
}

TEST_CASE("a workload that may do anything is a controller only if none names the group") {
  const auto running_with = [](const std::string& name, const std::string& group) {
    return workload("ns/" + name, {.pod = "serviceAccountName: " + name}) +
           role("ClusterRole", name, "{apiGroups: ['" + group + "'], resources: ['*'], verbs: ['*']}") +
           binding("ClusterRoleBinding", name, "ClusterRole/" + name, subject("ns", name));
  };
  CHECK(relations_among({custom("Cart", "ns/a"), running_with("tool", "*")}) == "0>1 controller");
  CHECK(relations_among({custom("Cart", "ns/a"), running_with("tool", "*"), running_with("operator", "example.com")}) ==
        "0>2 controller");
}

}  // namespace
}  // namespace davit::test
