#include "doctor/finalizers.hpp"

#include <fmt/core.h>

#include "diagnosis/orphans.hpp"
#include "kinds/builtin.hpp"
#include "kinds/finalizers.hpp"
#include "kube/requests.hpp"
#include "observe/reads.hpp"

namespace davit::doctor {

std::vector<Removal> removals_for(kube::Client& client, const Examination& examination, const diagnosis::Scope& scope) {
  const ObjectId& named = *scope.objects.begin();
  const auto finding = std::ranges::find(examination.findings, named, &diagnosis::Finding::object);
  if (finding == examination.findings.end() || finding->severity != plan::Severity::error)
    throw Error(named.str() + " is not stuck, so its finalizers stay",
                named.is(kinds::name_space) ? "If an object in it is, name that." : "");
  plan::ClusterState cluster{examination.discovery};
  std::map<ObjectId, Removal> removals;
  for (const diagnosis::Link* link : diagnosis::links_in(finding->chain)) {
    if (!link->object || !link->object->terminating() || !diagnosis::is_stuck(*link, scope.stuck_after, time_now()))
      continue;
    const Object& object = *link->object;
    const bool is_meant = object.id() == named || (named.is(kinds::name_space) && object.id().ns == named.name);
    if (!is_meant || kinds::foreign_finalizers(object).empty()) continue;
    // Without the whole of it, what it orphans would go unsaid.
    if (object.is_partial() && kinds::is_custom(object.id()))
      throw Error(fmt::format("cannot read all of {}, so its finalizers stay", object.id().str()));
    const diagnosis::Advice orphans =
        observe::until_answered(client, cluster, [&] { return diagnosis::orphans_of(object, cluster); });
    removals.insert({object.id(), {object, kinds::foreign_finalizers(object), orphans}});
  }
  if (removals.empty())
    throw Error(fmt::format("no finalizer of {} can be removed", named.str()),
                "Kubernetes' own are never removed. They go once what it waits for is gone.");
  return values_of(std::move(removals));
}

void remove_finalizers(kube::Client& client, const Discovery& discovery, const Removal& removal) {
  const Object& object = removal.object;
  const ApiResource& resource = *discovery.preferred(object.id().group_kind());
  const auto without = [&](std::string_view path) {
    return Json(
        filtered(texts_at(object.body(), path), [&](const auto& each) { return !is_among(each, removal.finalizers); }));
  };
  const auto send = [&](kube::Request request) {
    kube::Reply reply = client.call(std::move(request));
    if (reply.error.is(Reason::invalid) || reply.error.is(Reason::conflict))
      throw Error(fmt::format("{} has changed meanwhile: {}", object.id().str(), reply.error.message),
                  "Run this again.");
    if (reply.error && !reply.error.absent())
      throw kube::error_from(reply.error, "remove the finalizers of " + object.id().str());
  };
  if (const Json rest = without("spec.finalizers");
      object.is(kinds::name_space) && rest.size() != at(object.body(), "spec.finalizers").size()) {
    Json body = object.body();
    body["spec"]["finalizers"] = rest;
    kube::Request request = kube::post(kube::path_of(resource, object.id()) + "/finalize", body);
    request.method = "PUT";
    send(std::move(request));
  }
  const Json& all = at(object.body(), "metadata.finalizers");
  if (without("metadata.finalizers").size() == all.size()) return;
  send(kube::json_patch(
      resource, object.id(),
      {{{"op", "test"}, {"path", "/metadata/uid"}, {"value", object.uid()}},
       {{"op", "test"}, {"path", "/metadata/finalizers"}, {"value", all}},
       {{"op", "replace"}, {"path", "/metadata/finalizers"}, {"value", without("metadata.finalizers")}}}));
}

bool await_gone(kube::Client& client, const Discovery& discovery, const std::set<ObjectId>& ids, Duration timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (;;) {
    plan::ClusterState cluster{discovery};
    const bool are_gone = observe::until_answered(client, cluster, [&] {
      return std::ranges::all_of(ids, [&](const ObjectId& id) { return cluster.get(id).is_absent; });
    });
    const auto next = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
    if (are_gone || next > deadline) return are_gone;
    client.loop().run_until([&] { return std::chrono::steady_clock::now() >= next; });
  }
}

}  // namespace davit::doctor
