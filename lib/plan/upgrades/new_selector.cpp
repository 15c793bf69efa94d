// A Deployment that is replaced for a new selector leaves its ReplicaSets serving. The inventory lists them, so they
// are deleted once the new pods are ready and the Services have switched, by this run or a later one.
#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"
#include "object/selector.hpp"
#include "plan/dry_run_results.hpp"
#include "plan/upgrades/rules.hpp"

namespace davit::plan {
namespace {

bool share_a_port(const Object& before, const Object& after) {
  const auto takes_host_port = [](const Object& workload) {
    const std::vector<const Json*> ports =
        find_all(workload.body(), "spec.template.spec.containers[].ports[].hostPort");
    return true_at(workload.body(), "spec.template.spec.hostNetwork") ||
           std::ranges::any_of(ports, [](const Json* port) { return int_at(*port, "") != 0; });
  };
  return takes_host_port(before) && takes_host_port(after);
}

// A claim that cannot be read may be ReadWriteOnce.
bool share_a_claim(const Object& before, const Object& after, const ClusterState& cluster) {
  const auto claims_of = [](const Object& workload) {
    return mapped(find_all(workload.body(), "spec.template.spec.volumes[].persistentVolumeClaim.claimName"),
                  [](const Json* name) { return text_of(*name); });
  };
  return std::ranges::any_of(claims_of(after), [&](const std::string& name) {
    if (!is_among(name, claims_of(before))) return false;
    const Object* claim = cluster.get(make_id(kinds::claim, after.id().ns, name), true).object;
    return claim == nullptr || std::ranges::none_of(texts_at(claim->body(), "spec.accessModes"),
                                                    [](const std::string& mode) { return mode.ends_with("Many"); });
  });
}

// A paused Deployment counts as ready without a pod.
bool may_run_together(const Object& before, const Object& after, const ClusterState& cluster) {
  return text_at(after.body(), "spec.strategy.type") != "Recreate" && !true_at(after.body(), "spec.paused") &&
         !true_at(before.body(), "spec.paused") && !share_a_port(before, after) &&
         !share_a_claim(before, after, cluster);
}

bool asks_for_new_selector(const Upgrading& upgrading) {
  const Candidate& candidate = upgrading.candidate;
  const DryRun& dry_run = upgrading.dry_run;
  const Json& selector = at(candidate.object.body(), "spec.selector");
  if (!candidate.needs_dry_run || selector.is_null() || selector == at(upgrading.live.body(), "spec.selector"))
    return false;
  if (upgrading.is_gone()) return true;
  // The way back from such a change needs no leave of its own.
  const bool goes_back = !upgrading.left.empty() || upgrading.draft.options.repeats_revision;
  const bool is_allowed =
      is_among(candidate.policy.update, std::array{UpdateStrategy::replace_if_immutable, UpdateStrategy::replace}) ||
      (goes_back && candidate.policy.update != UpdateStrategy::skip);
  const auto is_of_selector = [](const FieldError& each) { return each.field == "spec.selector"; };
  const bool is_refused_for_it =
      dry_run.error.is(Reason::immutable) ||
      (!dry_run.error.fields.empty() && std::ranges::all_of(dry_run.error.fields, is_of_selector));
  return is_allowed && is_replaceable(candidate) && upgrading.draft.options.app.has_record() &&
         (is_refused_for_it || upgrading.is_unjudged());
}

bool has_pod_labels_of(const Object& replica_set, const Object& deployment) {
  Json labels = kinds::pod_labels(replica_set);
  if (labels.is_object()) labels.erase("pod-template-hash");
  return labels == kinds::pod_labels(deployment);
}

// What becomes of the ReplicaSets.
struct Succession {
  Objects adopted;
  Objects superseded;
  Substeps detaching;
};

// A Deployment adopts what its selector matches, and rolls it over at its own pace. Only where the pods' labels stay
// the same can no Service lose its pods by that; any other ReplicaSet is put out of the selector's reach.
Succession succession_of(const Objects& replica_sets, const Object& after) {
  Succession succession;
  for (const Object& each : replica_sets) {
    const bool is_selected = selects(at(after.body(), "spec.selector"), each.labels());
    const bool is_adopted = is_selected && (kinds::pod_count(each) == 0 || has_pod_labels_of(each, after));
    (is_adopted ? succession.adopted : succession.superseded).push_back(each);
    if (!is_selected || is_adopted) continue;
    Json patch;
    patch["metadata"]["labels"] = nullptr;
    succession.detaching.push_back({Substep::Kind::patch,
                                    kinds::resource_of(kinds::replica_set),
                                    {each.id()},
                                    patch,
                                    "without its labels, the new Deployment leaves it serving"});
  }
  return succession;
}

// Nothing if the Deployment has to be replaced with its pods.
std::optional<Succession> replace_for_selector(Upgrading& upgrading) {
  Candidate& candidate = upgrading.candidate;
  const Object& live = upgrading.live;
  const Json& wanted = at(candidate.object.body(), "spec");
  const Json spec = {{"selector", at(wanted, "selector")}, {"template", at(wanted, "template")}};
  Object after = candidate.predicted(live);
  after.edit([&](Json& body) {
    body["spec"]["selector"] = at(wanted, "selector");
    body["spec"]["template"]["metadata"]["labels"] = at(wanted, "template.metadata.labels");
  });
  if (!upgrading.is_gone() && !may_run_together(live, after, upgrading.cluster)) return std::nullopt;

  const Listed listed = upgrading.cluster.list(kinds::replica_set, live.id().ns, true);
  Objects replica_sets = upgrading.left;
  for (const Object& each : listed.objects) {
    const auto is_its = [&](const Json& owner) { return text_at(owner, "uid") == live.uid(); };
    if (std::ranges::any_of(list_at(each.body(), "metadata.ownerReferences"), is_its) &&
        !ids_of(upgrading.left).contains(each.id()))
      replica_sets.push_back(each);
  }
  Succession succession = succession_of(replica_sets, after);
  Substeps substeps = upgrading.recreation(spec, "with the new selector and template", succession.detaching);
  ApiError error = upgrading.draft.options.preview ? ApiError{} : listed.error;
  if (!error) error = upgrading.refusal_of(substeps);
  if (!error && !replica_sets.empty()) {
    error =
        upgrading.refusal_in({Trial::Verb::remove, kinds::resource_of(kinds::replica_set), replica_sets.front().id()});
  }
  const rbac::Grants rights = rights_for_new_selector(live.id());
  if (error && (upgrading.is_gone() || error.is(Reason::invalid))) {
    upgrading.refuse(Code::rejected, error);
  } else if (error) {
    upgrading.forgo(error, "its old pods cannot be kept serving while it is replaced", rights);
    return std::nullopt;
  }
  candidate.policy.update = UpdateStrategy::update;
  candidate.upgrade.substeps = std::move(substeps);
  candidate.upgrade.rights = rights;
  candidate.note = "for a new selector; its pods serve until the new ones are ready";
  upgrading.outcome = std::move(after);
  return succession;
}

// The Services that send traffic to those pods now, and are about to get another selector.
std::vector<Upgrade::Neighbour> services_that_switch(const Draft& draft, const Objects& replica_sets) {
  std::vector<Upgrade::Neighbour> services;
  for (const Candidate& each : draft.candidates) {
    if (!each.object.is(kinds::service) || !each.live || !each.writes() ||
        at(each.live->body(), "spec.selector") == at(each.object.body(), "spec.selector"))
      continue;
    const auto is_behind = [&](const Object& set) {
      return kinds::pod_count(set) > 0 && kinds::serves(set, *each.live);
    };
    if (std::ranges::any_of(replica_sets, is_behind)) services.push_back({each.id(), "it switches to the new pods"});
  }
  return services;
}

}  // namespace

Candidate superseded(const Object& replica_set, const ObjectId& deployment, const Options& options) {
  PlannedObject planned{.object = replica_set,
                        .resource = kinds::resource_of(kinds::replica_set),
                        .policy = {.awaited = options.wait},
                        .upgrade = {.follows = {{deployment, "it has the old pods"}}, .is_superseded = true}};
  return {std::move(planned), Action::remove, "the old pods of " + deployment.str(deployment.ns)};
}

void new_selector(Upgrading& upgrading) {
  Candidate& candidate = upgrading.candidate;
  std::optional<Succession> succession =
      asks_for_new_selector(upgrading) ? replace_for_selector(upgrading) : std::nullopt;
  if (!succession && upgrading.left.empty()) return;
  if (!succession) {
    succession.emplace();
    for (const Object& each : upgrading.left) {
      const bool is_adopted = selects(at(upgrading.live.body(), "spec.selector"), each.labels());
      (is_adopted ? succession->adopted : succession->superseded).push_back(each);
    }
  }
  // An adopted one is listed too, since a kill may leave it without an owner.
  candidate.upgrade.adopts = mapped(succession->adopted, &Object::id);
  upgrading.adopted = succession->adopted;
  const Object after = upgrading.after();
  const auto serves_meanwhile = [&](const Object& each) { return may_run_together(each, after, upgrading.cluster); };
  candidate.upgrade.precedes =
      services_that_switch(upgrading.draft, filtered(succession->superseded, serves_meanwhile));
  for (const Object& each : succession->superseded) {
    Upgrade& removal =
        upgrading.superseded.emplace_back(superseded(each, candidate.id(), upgrading.draft.options)).upgrade;
    if (serves_meanwhile(each) || kinds::pod_count(each) == 0 || true_at(after.body(), "spec.paused")) {
      append(removal.follows, candidate.upgrade.precedes);
      candidate.policy.awaited = true;
    } else {
      std::swap(removal.follows, removal.precedes);
    }
  }
}

rbac::Grants rights_for_new_selector(const ObjectId& deployment) {
  rbac::Grants rights = rights_for_recreation(deployment);
  rbac::add_verbs(rights, kinds::resource_of(kinds::replica_set), {.ns = deployment.ns},
                  {"get", "list", "patch", "delete"});
  return rights;
}

}  // namespace davit::plan
