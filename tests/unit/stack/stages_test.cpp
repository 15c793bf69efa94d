// The stages of a stack's plan, over apps and records that are made by hand. The stack is in the namespace "home".
#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "stack/requests.hpp"
#include "support/manifests.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

std::string names_of_ids(const auto& ids) {
  Words names;
  for (const ObjectId& id : ids) names.push_back(id.name);
  return join(names, " ");
}

struct HandMadeStack {
  using Role = stack::App::Role;
  static constexpr std::size_t own = 0;

  HandMadeStack() {
    made.connections.push_back({.ns = "home"});
    made.records.push_back({.connections = {0}, .own_app = own});
    add("home/stack.platform", Role::namespaces, "");
  }

  // An entry of the file. `had` is what its record lists.
  std::size_t entry(const std::string& name, const std::string& manifests, const std::string& had = "") {
    const std::size_t index = add(name, Role::deployed, had);
    made.apps[index].entry.keys = Json::object();
    made.apps[index].objects = objects(manifests);
    return index;
  }
  std::size_t leaving(const std::string& name, const std::string& had) { return add(name, Role::deleted, had); }

  void lists(std::size_t index, const std::string& had) {
    stack::App& app = made.apps[index];
    state::Record& record = app.state.record.emplace(state::Record{.app = app.entry.app, .id = app.label});
    record.revisions.push_back({.outcome = std::string(plan::outcome_succeeded)});
    for (const Object& each : objects(had)) record.inventory[each.id()] = {};
    if (index != own) made.records[0].members[app.entry.app.str()] = {};
    listed[index] = objects(had);
  }

  // The stages as prepare() runs them, with plans that write every manifest and prune what no app has.
  void settle() {
    Objects all;
    for (const stack::App& app : made.apps) append(all, app.objects);
    for (const auto& [index, had] : listed) append(all, had);
    made.records[0].cluster.discovery = kinds::assumed_discovery(all);
    stack::Ownership ownership = stack::ownership_of(made.apps, made.records);
    made.shares = std::move(ownership.shares);
    made.findings = std::move(ownership.findings);
    std::vector<Objects> of_apps;
    for (std::size_t index = 0; index < made.apps.size(); ++index) {
      of_apps.push_back(made.apps[index].role == Role::deleted ? listed[index] : made.shares[index].objects);
      made.plans.emplace_back(deploy::Prepared{.plan = {.steps = steps_of(index)}});
    }
    made.needs = stack::needs_of(made.apps, made.records, of_apps, made.options);
    append(made.findings.all, made.needs.findings.all);
    made.schedule = stack::schedule_of(made);
    requests = stack::requests_of(made);
  }

  [[nodiscard]] std::string errors() const {
    Words codes;
    for (const plan::Finding& each : made.findings.all) {
      if (each.severity == plan::Severity::error) codes.emplace_back(name_of(each.code));
    }
    return join(codes, " ");
  }
  [[nodiscard]] std::string share_of(std::size_t app) const { return names_of_ids(ids_of(made.shares[app].objects)); }
  [[nodiscard]] bool precedes(graph::Node first, graph::Node then) const {
    return made.schedule.order.reachable_from(first)[then];
  }
  [[nodiscard]] graph::Node late_step_of(std::size_t app, plan::PruneStage stage = plan::PruneStage::rest) const {
    const std::vector<stack::Step>& steps = made.schedule.steps;
    const auto found = std::ranges::find_if(steps, [&](const stack::Step& each) {
      return each.kind == stack::Step::Kind::prunes && each.stage == stage && each.index == app;
    });
    REQUIRE(found != steps.end());
    return static_cast<graph::Node>(found - steps.begin());
  }
  [[nodiscard]] std::string pruned_namespaces() const {
    std::set<ObjectId> ids = ids_of(listed.at(own));
    for (const Object& each : std::get<deploy::Documents>(requests[own].source).objects) ids.erase(each.id());
    for (const ObjectId& id : requests[own].retained) ids.erase(id);
    return names_of_ids(ids);
  }

  stack::Plan made;
  std::vector<deploy::Request> requests;
  std::map<std::size_t, Objects> listed;

 private:
  std::size_t add(const std::string& name, Role role, const std::string& had) {
    const AppName app = app_named(name).value_or(AppName{});
    const std::size_t index = made.records[0].apps.emplace_back(made.apps.size());
    made.apps.push_back({.entry = {.app = app}, .label = app.name, .role = role, .is_selected = true});
    if (!had.empty()) lists(index, had);
    return index;
  }

  std::vector<plan::Step> steps_of(std::size_t index) {
    const stack::Share& share = made.shares[index];
    std::vector<plan::Step> steps;
    for (const Object& each : share.objects) steps.push_back(plan::step_to_show(each, plan::Action::create, {}));
    for (const Object& each : listed[index]) {
      if (!ids_of(share.objects).contains(each.id()) && !share.moves.contains(each.id()))
        steps.push_back(plan::step_to_show(each, plan::Action::remove, {}));
    }
    return steps;
  }
};

const std::string pod_with_login = workload("home/web", {.container = "envFrom: [{secretRef: {name: login}}]"});

TEST_CASE_FIXTURE(HandMadeStack, "a Namespace that two apps define is the stack's, with the labels of both") {
  const std::size_t one = entry("home/one", name_space("shared, labels: {a: b}") + name_space("alone"));
  entry("home/two", name_space("shared, labels: {c: d}"));
  settle();
  CHECK(errors().empty());
  CHECK(share_of(one) == "alone");
  CHECK(names_of_ids(made.shares[one].owned_by_others) == "shared");
  CHECK(at(made.shares[own].objects.at(0).body(), "metadata.labels") == yaml("{a: b, c: d}"));
}

TEST_CASE_FIXTURE(HandMadeStack, "apps that share a Namespace must agree on it") {
  entry("home/one", name_space("shared, labels: {a: b}"));
  entry("home/two", name_space("shared, labels: {a: c}"));
  settle();
  CHECK(errors() == "invalid-manifest");
}

TEST_CASE_FIXTURE(HandMadeStack, "the stack makes a missing Namespace, and takes on one that an app made and drops") {
  made.records[0].cluster.sought.insert(kinds::namespace_id("missing"));
  entry("missing/one", config_map("missing/a"));
  entry("existing/two", config_map("existing/a"));
  const std::size_t maker = entry("made/three", config_map("made/a"), name_space("made"));
  settle();
  CHECK(share_of(own) == "made missing");
  CHECK(made.shares[maker].moves.at(kinds::namespace_id("made")) == own);
}

TEST_CASE_FIXTURE(HandMadeStack, "any other object that two apps define is an error, and stays with its owner") {
  entry("home/one", config_map("home/a"));
  const std::size_t owner = entry("home/two", config_map("home/a"), config_map("home/a"));
  settle();
  CHECK(errors() == "other-owner");
  CHECK(share_of(owner) == "a");
}

TEST_CASE_FIXTURE(HandMadeStack, "the copy of a CRD in a chart's crds folder gives way") {
  const std::string copy =
      replace_all(definition("Cart"), "example.com}",
                  "example.com, annotations: {" + std::string(chart_crd_annotation) + ": 'true'}}");
  const std::size_t chart = entry("home/chart", copy);
  const std::size_t crds = entry("home/crds", definition("Cart"));
  settle();
  CHECK(errors().empty());
  CHECK(share_of(chart).empty());
  CHECK(share_of(crds) == "carts.example.com");
}

TEST_CASE_FIXTURE(HandMadeStack, "an object that moves is not its giver's to prune, even if the taker is left out") {
  const std::size_t giver = entry("home/giver", "", config_map("home/moved") + config_map("home/dropped"));
  const std::size_t taker = entry("home/taker", config_map("home/moved"));
  SUBCASE("selected") {}
  SUBCASE("left out") { made.apps[taker].is_selected = false; }
  settle();
  CHECK(names_of_ids(requests[giver].options.owned_by_others) == "moved");
  CHECK(names_of_ids(requests[taker].rest_of_stack.moving_in) == "moved");
  CHECK(names_of_ids(requests[taker].rest_of_stack.going->objects) == "dropped");
}

TEST_CASE_FIXTURE(HandMadeStack, "an app that leaves runs its delete hooks, unless it lives on under another name") {
  const std::size_t old = leaving("home/old", config_map("home/a") + config_map("home/b"));
  state::Record record = *made.apps[old].record();
  record.settings.stored_hooks = {"pre-delete Job/backup"};
  made.apps[old].state.record = record;
  std::string manifests = config_map("home/a");
  bool is_renamed = true;
  SUBCASE("only a part moves") { is_renamed = false; }
  SUBCASE("all moves") { manifests += config_map("home/b"); }
  SUBCASE("the hook moves") { manifests += hook_job("home/backup", "pre-delete"); }
  const std::size_t taker = entry("home/new", manifests);
  settle();
  CHECK(requests[old].options.runs_hooks == !is_renamed);
  CHECK(precedes(taker, old));
}

TEST_CASE_FIXTURE(HandMadeStack, "an app waits for what it needs, and the record remembers that") {
  const std::size_t web = entry("home/web", pod_with_login);
  const std::size_t login = entry("home/login", secret("home/login"));
  const std::size_t other = entry("home/other", config_map("home/other"));
  settle();
  CHECK(precedes(login, web));
  CHECK_FALSE(precedes(other, web));
  CHECK(made.needs.members[0].at("home/web").needs == std::set<std::string>{"home/login"});
  CHECK(names_of_ids(ids_of(requests[web].rest_of_stack.coming)) == "login");
}

TEST_CASE_FIXTURE(HandMadeStack, "a need that is left out must be deployed, or be taken in by --with-needs") {
  entry("home/web", pod_with_login);
  const std::size_t login = entry("home/login", secret("home/login"));
  made.apps[login].is_selected = false;
  std::string expected;
  SUBCASE("missing") { expected = "stack"; }
  SUBCASE("deployed") { lists(login, secret("home/login")); }
  SUBCASE("taken in") { made.options.selection.with_needs = true; }
  settle();
  CHECK(errors() == expected);
  CHECK(made.needs.is_selected[login] == made.options.selection.with_needs);
}

TEST_CASE_FIXTURE(HandMadeStack, "needs that close a loop are an error") {
  entry("home/web", pod_with_login);
  made.apps[entry("home/login", secret("home/login"))].entry.needs = {"web"};
  settle();
  CHECK(errors() == "cycle");
}

TEST_CASE_FIXTURE(HandMadeStack, "an app that is needed does not leave, even if only the record tells of the need") {
  leaving("home/login", secret("home/login"));
  SUBCASE("by the manifests") { entry("home/web", pod_with_login); }
  SUBCASE("by the record") {
    made.apps[entry("home/web", "", pod_with_login)].errors = {{"unreadable"}};
    made.records[0].members["home/web"].needs = {"home/login"};
  }
  settle();
  CHECK(errors() == "dependents");
}

TEST_CASE_FIXTURE(HandMadeStack, "apps leave after the deploys, and before what they needed") {
  const std::size_t login = leaving("home/login", secret("home/login"));
  const std::size_t web = leaving("home/web", pod_with_login);
  const std::size_t other = entry("home/other", config_map("home/other"));
  settle();
  CHECK(precedes(other, web));
  CHECK(precedes(web, login));
  CHECK(made.needs.members[0].size() == 1);
}

TEST_CASE_FIXTURE(HandMadeStack, "an app prunes only after the others, even those that need nothing of it") {
  const std::size_t login = entry("home/login", config_map("home/a"), secret("home/login"));
  const std::size_t other = entry("home/other", config_map("home/b"));
  settle();
  CHECK(precedes(other, late_step_of(login)));
  CHECK_FALSE(stack::prunes_late(made, other));
}

TEST_CASE_FIXTURE(HandMadeStack, "custom resources are pruned first, then apps are deleted, then the rest is pruned") {
  const std::size_t login = entry("home/login", config_map("home/a"), secret("home/login"));
  const std::size_t web = entry("home/web", config_map("home/b"), pod_with_login + custom("Cart", "home/cart"));
  const std::size_t old = leaving("home/old", config_map("home/old"));
  made.records[0].members["home/web"].needs = {"home/login"};
  settle();
  const graph::Node of_cart = late_step_of(web, plan::PruneStage::resources);
  CHECK(precedes(login, of_cart));
  CHECK(precedes(of_cart, old));
  CHECK(precedes(old, late_step_of(web)));
  CHECK(precedes(late_step_of(web), late_step_of(login)));
}

TEST_CASE_FIXTURE(HandMadeStack,
                  "an app prunes before an app that it needed is deleted, but after one that it controls") {
  const std::size_t login = leaving("home/login", secret("home/login"));
  const std::size_t web = entry("home/web", config_map("home/b"), pod_with_login);
  made.records[0].members["home/web"].needs = {"home/login"};
  SUBCASE("it needed it") {
    settle();
    CHECK(precedes(late_step_of(web), login));
  }
  SUBCASE("it is also its controller") {
    made.records[0].members["home/login"].controllers = {"home/web"};
    settle();
    CHECK(precedes(login, late_step_of(web)));
  }
  CHECK(made.schedule.findings.all.empty());
}

TEST_CASE_FIXTURE(HandMadeStack, "a controller that needs an app's account is deleted between the app's prunes") {
  const std::size_t base =
      entry("home/base", config_map("home/b"), account("home/robot") + custom("Cart", "home/cart"));
  const std::size_t controller = leaving("home/controller", config_map("home/c"));
  made.records[0].members["home/base"].controllers = {"home/controller"};
  made.records[0].members["home/controller"].needs = {"home/base"};
  settle();
  CHECK(precedes(late_step_of(base, plan::PruneStage::resources), controller));
  CHECK(precedes(controller, late_step_of(base)));
}

TEST_CASE("the stages of an app's prunes keep to its own order") {
  std::vector<plan::Step> steps;
  for (const Object& each : objects(service("home/new") + service("home/old") + workload("home/user") +
                                    custom("Cart", "home/cart") + secret("home/login")))
    steps.push_back(plan::step_to_show(each, steps.empty() ? plan::Action::create : plan::Action::remove, {}));
  plan::Plan own{.steps = steps, .order = graph::Dag(steps.size())};
  own.order.add({.from = 1, .to = 0});
  own.order.add({.from = 2, .to = 3});
  const auto stages = plan::prune_stages(own);
  CHECK(stages.at(plan::PruneStage::resources) == graph::Nodes{2, 3});
  CHECK(stages.at(plan::PruneStage::rest) == graph::Nodes{4});
}

TEST_CASE_FIXTURE(HandMadeStack, "a Namespace is pruned only if no app uses it, and the run has read them all") {
  lists(own, name_space("home") + name_space("left") + name_space("lived-in") + name_space("reached"));
  const std::size_t web = entry("lived-in/web", config_map("reached/a"), config_map("reached/a"));
  const std::size_t old = leaving("left/old", config_map("left/a"));
  std::string expected;
  SUBCASE("the whole stack") { expected = "left"; }
  SUBCASE("the whole of a target") {
    made.options.selection.targets = {"one"};
    expected = "left";
  }
  SUBCASE("one target of two") {
    made.options.selection.targets = {"one"};
    made.apps[web].is_selected = false;
  }
  SUBCASE("one app") {
    made.options.selection.apps = {"web"};
    made.apps[old].is_selected = false;
  }
  settle();
  CHECK(pruned_namespaces() == expected);
}

TEST_CASE_FIXTURE(HandMadeStack, "the stack's record goes only with the last of its apps") {
  lists(own, name_space("home") + name_space("far"));
  made.options.base.options.goal = plan::Goal::delete_app;
  leaving("far/one", config_map("far/a"));
  const std::size_t two = leaving("home/two", config_map("home/a"));
  SUBCASE("all") {
    settle();
    CHECK(requests[own].options.goal == plan::Goal::delete_app);
  }
  SUBCASE("one") {
    made.apps[two].is_selected = false;
    settle();
    CHECK(requests[own].options.goal == plan::Goal::deploy);
    CHECK(pruned_namespaces() == "far");
  }
}

}  // namespace
}  // namespace davit::test
