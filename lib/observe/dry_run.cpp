// Asks the server what it would make of a write.
#include "kube/api_errors.hpp"
#include "kube/requests.hpp"
#include "observe/reads.hpp"

namespace davit::observe {
namespace {

using kube::Detail;
using plan::UpdateStrategy;

// Taking fields over and applying are two writes, which no dry run can follow. Their result is worked out locally, and
// the server is asked what it would make of that.
kube::Request as_predicted(const plan::Target& target, const Object& live) {
  Json operations = Json::array();
  for (const Json& operation : Json::diff(live.body(), target.predicted(live).body())) {
    if (!text_at(operation, "path").starts_with("/metadata/managedFields")) operations.push_back(operation);
  }
  return kube::as_dry_run(kube::json_patch(target.resource, target.id(), operations, Detail::whole));
}

// The server validates and admits a create before it finds that the old object has its name, address or quota.
void try_as_new(kube::Batch& batch, const plan::Target& target, const kube::OnReply& done) {
  batch.send(kube::as_dry_run(kube::create(target.resource, target.id().ns, target.body(nullptr))),
             [done](kube::Reply reply) {
               kube::throw_if_fatal(reply.error);
               if (kube::is_held_by_existing(reply.error)) reply.error = {};
               done(std::move(reply));
             });
}

// A manifest that is sound by itself can clash with what someone else has added to the object.
void try_without_others_fields(kube::Batch& batch, const plan::Target& target, const Object& live,
                               plan::DryRun& result) {
  for (const auto& added : added_by_others(target.taken_over(live), target.object)) {
    plan::Target without = target;
    if (target.is_hand_edit_by(added.first)) {
      without.takeover.kubectl = FromKubectl::hand_edits;
    } else {
      without.takeover.managers.push_back(added.first);
    }
    batch.send(as_predicted(without, live), [&result, added](const kube::Reply& reply) {
      if (!reply.error) result.in_the_way.insert(added);
    });
  }
}

// A replacement must not delete the old object unless the new one can be made.
void try_replacement(kube::Batch& batch, const plan::Target& target, const Object& live, plan::DryRun& result) {
  const UpdateStrategy strategy = target.policy.update;
  const bool is_refused = !result.error.fields.empty() && !kube::is_address_taken(result.error);
  const bool always = strategy == UpdateStrategy::replace && (!result.error || result.error.is(Reason::not_admitted));
  if (!is_refused && !always) return;
  try_as_new(batch, target, [&batch, &target, &live, &result, strategy](const kube::Reply& as_new) {
    if (as_new.error && strategy != UpdateStrategy::update) {
      result.replacement_error = as_new.error;
    } else if (result.error && (!as_new.error || as_new.error.is(Reason::denied))) {
      if (!as_new.error) result.error.reason = Reason::immutable;
      if (strategy == UpdateStrategy::update) try_without_others_fields(batch, target, live, result);
    }
  });
}

void dry_run_update(kube::Batch& batch, const plan::Target& target, const Object& live, bool predicts,
                    plan::DryRun& result) {
  kube::Request request =
      predicts ? as_predicted(target, live)
               : kube::as_dry_run(kube::apply(target.resource, target.body(&live), live.uid(), Detail::whole));
  batch.send(std::move(request), [&batch, &target, &live, predicts, &result](kube::Reply reply) {
    kube::throw_if_fatal(reply.error);
    // The write mends the managedFields first.
    if (reply.error.is(Reason::stale_managers) && !predicts) {
      dry_run_update(batch, target, live, true, result);
      return;
    }
    result.error = reply.error;
    if (!reply.error) result.applied = kube::object_from(std::move(reply.body), target.resource, Detail::whole);
    try_replacement(batch, target, live, result);
  });
}

}  // namespace

void dry_run(kube::Batch& batch, const plan::Target& target, plan::ClusterState& cluster) {
  plan::DryRun& result = cluster.dry_runs[target.id()] = {};
  if (target.live) {
    dry_run_update(batch, target, *target.live, static_cast<bool>(target.takeover), result);
    return;
  }
  batch.send(kube::as_dry_run(kube::apply(target.resource, target.body(nullptr), "", Detail::metadata)),
             [&result](const kube::Reply& reply) {
               kube::throw_if_fatal(reply.error);
               result.error = reply.error;
             });
}

}  // namespace davit::observe
