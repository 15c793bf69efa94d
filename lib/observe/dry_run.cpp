// Asks the server what it would make of a write.
#include "kube/api_errors.hpp"
#include "kube/requests.hpp"
#include "observe/reads.hpp"

namespace davit::observe {
namespace {

using kube::Detail;

// Taking fields over and applying are two writes, which no dry run can follow. Their result is worked out locally, and
// the server is asked what it would make of that.
kube::Request dry_run_of_takeover(const plan::Target& target, const Object& live) {
  const Object predicted = target.predicted(live);
  Json operations = Json::array();
  for (const Json& operation : Json::diff(live.body(), predicted.body())) {
    if (!text_at(operation, "path").starts_with("/metadata/managedFields")) operations.push_back(operation);
  }
  return kube::json_patch(target.resource, target.id(), operations, Detail::whole);
}

// A replacement must not delete the old object unless the new one can be made. The server validates a create before
// it finds that the name, address or port is in use.
void dry_run_replacement(kube::Batch& batch, const plan::Target& target, plan::DryRun& result) {
  batch.send(kube::as_dry_run(kube::create(target.resource, target.id().ns, target.body(nullptr))),
             [&result](const kube::Reply& reply) {
               if (reply.error.is(Reason::invalid) && !kube::is_address_taken(reply.error)) result.error = reply.error;
             });
}

}  // namespace

void dry_run(kube::Batch& batch, const plan::Target& target, plan::ClusterState& cluster) {
  const Object* live = target.live ? &*target.live : nullptr;
  const Detail detail = live != nullptr ? Detail::whole : Detail::metadata;
  kube::Request request = live != nullptr && target.takeover ? dry_run_of_takeover(target, *live)
                                                             : kube::apply(target.resource, target.body(live),
                                                                           live != nullptr ? live->uid() : "", detail);
  batch.send(kube::as_dry_run(std::move(request)), [&batch, &cluster, &target, detail](kube::Reply reply) {
    kube::throw_if_fatal(reply.error);
    plan::DryRun& result = cluster.dry_runs[target.id()];
    result.error = reply.error;
    const plan::UpdateStrategy strategy = target.live ? target.policy.update : plan::UpdateStrategy::update;
    const bool may_replace = reply.error.is(Reason::immutable)
                                 ? strategy != plan::UpdateStrategy::update
                                 : !reply.error && strategy == plan::UpdateStrategy::replace;
    if (may_replace) dry_run_replacement(batch, target, result);
    if (!reply.error && detail == Detail::whole) {
      result.applied = kube::object_from(std::move(reply.body), target.resource, detail);
    }
  });
}

}  // namespace davit::observe
