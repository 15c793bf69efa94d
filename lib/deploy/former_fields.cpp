#include "deploy/former_fields.hpp"

#include "base/containers.hpp"
#include "compat/policies.hpp"
#include "kube/requests.hpp"
#include "object/field_managers.hpp"
#include "state/revisions.hpp"

namespace davit::deploy {
namespace {

// Of the last revision that succeeded, and of those after it, any of which may have written an object last.
Objects stored_manifests(kube::Client& client, const state::Record& record, const Discovery& discovery) {
  Objects manifests;
  for (auto each = record.revisions.rbegin(); each != record.revisions.rend(); ++each) {
    try {
      state::Input input = state::load_revision(client, record.app, *each);
      append(manifests,
             plan::fit_to_cluster(compat::translate(std::move(input.documents), input.options, record.settings).want,
                                  discovery)
                 .manifests());
    } catch (const Error&) {
      continue;
    }
    if (each->outcome == plan::outcome_succeeded) break;
  }
  return manifests;
}

}  // namespace

void read_former_fields(kube::Client& client, const observe::AppState& app, plan::Draft& draft) {
  std::map<ObjectId, plan::Candidate*> lost;
  for (plan::Candidate& each : draft.candidates) {
    if (each.fields_lost && each.manifest_changed && each.needs_dry_run) lost[each.id()] = &each;
  }
  if (lost.empty()) return;
  kube::Batch batch(client);
  for (const Object& manifest : app.record ? stored_manifests(client, *app.record, app.discovery) : Objects()) {
    const auto found = lost.find(manifest.id());
    const ApiResource* resource = app.discovery.find(manifest.id().group_kind(), version_of(manifest.api_version()));
    if (found == lost.end() || resource == nullptr) continue;
    plan::Candidate& candidate = *found->second;
    client.secrets().learn(manifest, candidate.policy.fields.masked);
    const std::string uid = candidate.live.value_or(Object()).uid();
    batch.send(kube::as_dry_run(kube::apply(*resource, manifest.body(), uid, kube::Detail::metadata)),
               [&candidate](const kube::Reply& reply) {
                 const Object applied(reply.body);
                 if (applied_fields(applied).is_object())
                   candidate.takeover.former.update(applied_fields(applied), /*merge_objects=*/true);
               });
  }
  batch.wait();
  for (const auto& [id, candidate] : lost) {
    if (!candidate->takeover.former.empty() || marks_of(candidate->live.value_or(Object())).digest.empty()) continue;
    draft.findings.warn(
        plan::Code::not_checked, candidate->object, "fields that its manifest has dropped may stay",
        "Its managedFields no longer say what davit set, and no stored revision tells. Remove them with kubectl edit.");
  }
}

}  // namespace davit::deploy
