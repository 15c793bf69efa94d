// Changes objects behind davit's back, and holds its plan against a forced server-side apply. DAVIT_DRIFT_SEEDS says
// how many times.
#include <random>

#include <fmt/format.h>

#include "base/environment.hpp"
#include "kinds/builtin.hpp"
#include "kube/requests.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

std::string drifting_app(const std::string& image) {
  return config_map("settings", "a: one, b: two, empty: ''") +
         object("v1", "Secret", "login", "data: {a: b25l, b: dHdv}") +
         service("dns", "ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]") +
         role("Role", "reader", "{apiGroups: [''], resources: [pods, services], verbs: [get, list]}") +
         object("networking.k8s.io/v1", "NetworkPolicy", "deny",
                "spec: {podSelector: {}, policyTypes: [Ingress], ingress: []}") +
         custom("Dial", "one, labels: {tier: web}", "size: 1, version: '1.3', steps: [up, down], options: {}") +
         workload("web, annotations: {team: blue}",
                  {.image = image,
                   .spec = "replicas: 0",
                   .pod = "initContainers: [{name: a, image: i}, {name: b, image: i}]",
                   .container = "args: [one, two], env: [{name: A, value: a}, {name: B, value: b}]"});
}

// Without what the server and the controllers keep for themselves.
Json substance_of(Json body) {
  body.erase("status");
  for (const char* key : {"managedFields", "resourceVersion", "generation"}) body["metadata"].erase(key);
  if (has(body, "metadata.annotations")) body["metadata"]["annotations"].erase("deployment.kubernetes.io/revision");
  return body;
}

void collect_places(const Json& node, const Json::json_pointer& here, std::vector<Json::json_pointer>& places) {
  if (!here.empty()) places.push_back(here);
  for (std::size_t i = 0; i < list_at(node, "").size(); ++i) collect_places(node[i], here / i, places);
  for_each_member(node, "", [&](const std::string& key, const Json& value) {
    const bool is_fixed = is_among(key, {"apiVersion", "kind", "status", "managedFields"}) ||
                          (here.to_string() == "/metadata" && !value.is_structured());
    if (!is_fixed && !key.starts_with("davit/")) collect_places(value, here / key, places);
  });
}

const Words ways{"edit", "remove", "add", "replace", "scale", "undo", "reorder", "restore", "reset", "webhook"};

class Stranger : Scenario {
 public:
  explicit Stranger(unsigned seed) : random_(seed) {}

  void play(std::map<std::string, int>& tally) {
    REQUIRE(exited(deploy(drifting_app("app:1"))));
    repair();
    Words due = ways;
    std::ranges::shuffle(due, random_);
    for (std::size_t turn = 0; turn < due.size(); ++turn) {
      tally[due[turn]] += interfere(due[turn]) ? 1 : 0;
      if (turn % 2 == 0) continue;
      CAPTURE(story_);
      const std::set<std::string> expected = changed_by_apply();
      const Ran ran = diff(manifests_, "-o json");
      ++tally[expected.contains("refused") ? "refused" : "compared"];
      if (expected.contains("refused")) {
        CHECK(exited(ran, 1));
        return;
      }
      CAPTURE(ran.all());
      std::set<std::string> seen;
      const Json plan = json_of(ran);
      for (const Json& change : plan.at("changes")) seen.insert(text_at(change, "kind"));
      REQUIRE(fmt::format("{}", fmt::join(seen, " ")) == fmt::format("{}", fmt::join(expected, " ")));
      tally["objects that differ"] += static_cast<int>(seen.size());
      if (random_() % 3 != 0) repair();
    }
  }

  // The cluster would otherwise grow with every seed.
  void clean_up() { send("DELETE", "/api/v1/namespaces/" + ns, nullptr); }

 private:
  kube::Reply send(const std::string& method, const std::string& path, const Json& body,
                   const std::string& type = "json") {
    return client_.call({.method = method,
                         .path = path,
                         .content_type = "application/" + type,
                         .body = body.is_null() ? "" : to_json(body)});
  }
  [[nodiscard]] std::string path_of(const Object& each) const {
    return kube::path_of(*kinds_.preferred(each.id().group_kind()), {.ns = ns, .name = each.id().name});
  }

  // A deploy must leave nothing for an apply to do. The marks that it leaves count as part of the manifest.
  void repair() {
    story_ += "deploy; ";
    REQUIRE(exited(deploy(manifests_, "--wait=false")));
    for (Object& each : wanted_) {
      const Object live(send("GET", path_of(each), nullptr).body);
      each.edit([&](Json& body) {
        body["metadata"]["labels"]["davit/app"] = live.label("davit/app");
        for (const auto& [key, text] : text_map_at(live.annotations(), "")) {
          if (key.starts_with("davit/")) body["metadata"]["annotations"][key] = text;
        }
      });
    }
    CAPTURE(story_);
    REQUIRE(changed_by_apply().empty());
  }

  std::set<std::string> changed_by_apply() {
    std::set<std::string> kinds;
    for (const Object& each : wanted_) {
      const Json live = send("GET", path_of(each), nullptr).body;
      const kube::Reply applied =
          send("PATCH", path_of(each) + "?fieldManager=davit&force=true&dryRun=All", each.body(), "apply-patch+yaml");
      if (applied.error || substance_of(applied.body) != substance_of(live))
        kinds.insert(applied.error ? "refused" : each.id().kind);
    }
    return kinds;
  }

  // Returns the path of what it has changed.
  std::string change_a_field(const std::string& way, Json& body) {
    std::vector<Json::json_pointer> places;
    collect_places(body, Json::json_pointer(), places);
    std::ranges::shuffle(places, random_);
    for (const Json::json_pointer& place : places) {
      Json& value = body[place];
      if (way == "remove" && place.to_string() != "/metadata") {
        body.patch_inplace(Json::array({{{"op", "remove"}, {"path", place.to_string()}}}));
      } else if (way == "edit" && (value.is_string() || value.is_number())) {
        value = value.is_string() ? Json(text_of(value) + "more") : Json(value.get<int>() + 1);
      } else if (way == "reorder" && list_at(value, "").size() > 1) {
        std::ranges::reverse(value.get_ref<Json::array_t&>());
      } else if (way == "add" && value.is_object()) {
        value["added"] = "more";
      } else if (way == "add" && value.is_array()) {
        value.push_back(value.front().is_string() ? Json("added")
                                                  : Json{{"name", "added"}, {"image", "i"}, {"port", 54}});
      } else {
        continue;
      }
      return place.to_string();
    }
    return "";
  }

  // Returns whether the server took it.
  bool interfere(const std::string& way) {
    const bool is_for_deployment = way == "scale" || way == "undo" || random_() % 4 == 0;
    const std::size_t index = is_for_deployment ? wanted_.size() - 1 : random_() % wanted_.size();
    const std::string path = path_of(wanted_[index]);
    const std::string manager = random_() % 2 == 0 ? "?fieldManager=kubectl-edit" : "?fieldManager=stranger";
    const Json live = send("GET", path, nullptr).body;
    Json body = live;
    story_ += fmt::format("{} {} {}; ", way, wanted_[index].id().kind, change_a_field(way, body));
    if (way == "undo") return cluster.try_kubectl("rollout undo deployment/web -n " + ns).code == 0;
    if (way == "scale")
      return !send("PATCH", path + "/scale" + manager, yaml("spec: {replicas: 1}"), "merge-patch+json").error;
    if (way == "restore") {
      body = substance_of(body);
      body["metadata"].erase("uid");
      REQUIRE_FALSE(send("DELETE", path, nullptr).error);
      return eventually([&] { return !send("POST", path.substr(0, path.rfind('/')) + manager, body).error; });
    }
    if (way == "replace") {
      body = objects(manifests_)[index].body();
      change_a_field(random_() % 2 == 0 ? "edit" : "", body);
      body["metadata"]["resourceVersion"] = at(live, "metadata.resourceVersion");
      return !send("PUT", path + manager, body).error;
    }
    if (way == "reset") body["metadata"]["managedFields"] = yaml("[{}]");
    if (way == "webhook") {
      // What it has mutated stays when the label goes, which may be at once.
      body["metadata"]["labels"]["verdict"] = "mutate";
      const bool taken = !send("PATCH", path + manager, Json::diff(live, body), "json-patch+json").error;
      if (random_() % 2 == 0) return taken;
      if (random_() % 2 == 0) repair();
      return !send("PATCH", path + manager, yaml("metadata: {labels: {verdict: null}}"), "merge-patch+json").error;
    }
    return body != live && !send("PATCH", path + manager, Json::diff(live, body), "json-patch+json").error;
  }

  std::mt19937 random_;
  std::string manifests_ = drifting_app("app:2");
  Objects wanted_ = objects(manifests_);
  Discovery kinds_ = kinds::assumed_discovery(wanted_);
  kube::Client client_{std::make_shared<kube::Cluster>(kube::load_config({.kubeconfig = cluster.path("kubeconfig")}))};
  std::string story_;
};

TEST_SUITE_BEGIN("drift_property");

TEST_CASE("davit sees a change exactly when a forced apply would make one") {
  const auto count = static_cast<unsigned>(parse_integer(environment("DAVIT_DRIFT_SEEDS")).value_or(4));
  Cluster::shared().apply(definition("Dial"));
  const Webhook webhook(Cluster::shared());
  std::map<std::string, int> tally;
  for (unsigned seed = 1; seed <= count; ++seed) {
    CAPTURE(seed);
    Stranger stranger(seed);
    stranger.play(tally);
    stranger.clean_up();
  }
  std::string counts;
  for (const auto& [what, times] : tally) counts += fmt::format(" {} ({})", what, times);
  MESSAGE("taken by the server:", counts);
  for (const std::string& way : ways) CHECK_MESSAGE(tally[way] > 0, way);
  CHECK(tally["objects that differ"] > 0);
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
