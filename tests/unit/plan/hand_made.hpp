// A cluster state that is made by hand, and the plans that the whole pipeline makes for it. The app is "app", in the
// namespace "ns". Objects are named "Kind/name".
#pragma once

#include <doctest/doctest.h>

#include "base/text.hpp"
#include "deploy/prepare.hpp"
#include "kinds/builtin.hpp"
#include "support/manifests.hpp"

namespace davit::test {

struct Planned : plan::Plan {
  [[nodiscard]] const plan::Step& step(const std::string& name) const {
    const auto found =
        std::ranges::find(steps, name, [](const plan::Step& each) { return each.id().str(each.id().ns); });
    REQUIRE_MESSAGE(found != steps.end(), name);
    return *found;
  }
  [[nodiscard]] std::string action(const std::string& name) const { return std::string(name_of(step(name).action())); }
  [[nodiscard]] std::vector<plan::Code> codes(plan::Severity severity) const {
    std::vector<plan::Code> found;
    for (const plan::Finding& each : findings.all) {
      if (each.severity == severity) found.push_back(each.code);
    }
    return found;
  }
  [[nodiscard]] bool fails_with(plan::Code code) const { return codes(plan::Severity::error) == std::vector{code}; }
  [[nodiscard]] bool warns_of(plan::Code code) const { return is_among(code, codes(plan::Severity::warning)); }
  [[nodiscard]] bool is_sound() const { return codes(plan::Severity::error).empty(); }
};

struct HandMade {
  [[nodiscard]] Planned plan_for(const std::string& manifests) const {
    const Objects documents = objects(manifests);
    plan::ClusterState state = cluster;
    state.discovery = kinds::with_assumed_kinds(state.discovery, documents);
    deploy::Reader no_cluster;
    deploy::Request request{options};
    request.rest_of_stack = cluster.rest_of_stack;
    return {deploy::prepare(no_cluster, request, {}, {{documents}}, std::move(state)).plan};
  }

  [[nodiscard]] Planned plan_for_delete() {
    options.goal = plan::Goal::delete_app;
    return plan_for("");
  }

  // As a deploy that succeeded leaves them.
  void deployed(const std::string& manifests) {
    const Planned done = plan_for(manifests);
    cluster.inventory = done.inventory;
    cluster.record = {.exists = true, .app_name = "app", .ever_succeeded = true, .last_succeeded = true};
    for (const plan::Step& step : done.steps) {
      if (step.writes()) {
        Json body = step.body(nullptr);
        Json& entry = body["metadata"]["managedFields"][0] = {{"manager", "davit"}, {"operation", "Apply"}};
        for_each_member(step.object.body(), "",
                        [&](const std::string& key, const Json&) { entry["fieldsV1"]["f:" + key] = Json::object(); });
        store(std::move(body));
        cluster.inventory[step.id()] = plan::entry_for(step, cluster.live.at(step.id()));
      }
      if (step.policy.hook) cluster.inventory[step.id()].finished = step.marks.digest;
    }
  }

  // Someone else made them. Each names its namespace.
  void exists(const std::string& manifests) {
    for (const Object& each : objects(manifests)) store(each.body());
  }

  void edit(const std::string& name, const std::string& merge_patch) {
    cluster.live.at(id(name)).edit([&](Json& body) {
      body["metadata"]["resourceVersion"] = std::to_string(++version_);
      body.merge_patch(yaml(merge_patch));
    });
  }

  // The dry run of an object that exists gives it with this change.
  void accepts(const std::string& name, const std::string& merge_patch = "{}") {
    Json body = cluster.live.at(id(name)).body();
    body.merge_patch(yaml(merge_patch));
    cluster.dry_runs[id(name)] = {Object(body)};
  }

  [[nodiscard]] ObjectId id(const std::string& name) const {
    const auto found =
        std::ranges::find(cluster.live, name, [](const auto& each) { return each.first.str(each.first.ns); });
    REQUIRE_MESSAGE(found != cluster.live.end(), name);
    return found->first;
  }

  plan::Options options{.app = {"ns", "app"}};
  plan::ClusterState cluster{.app_id = "id"};

 private:
  void store(Json body) {
    body["metadata"]["uid"] = "uid-" + text_at(body, "kind") + "-" + text_at(body, "metadata.name");
    body["metadata"]["resourceVersion"] = std::to_string(++version_);
    const Object live(std::move(body));
    cluster.discovery = kinds::with_assumed_kinds(cluster.discovery, {live});
    cluster.sought.insert(live.id());
    cluster.live.insert_or_assign(live.id(), live);
  }

  int version_ = 0;
};

}  // namespace davit::test
