#include "plan/upgrades/rules.hpp"

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "plan/upgrades/stored_copy.hpp"
#include "rbac/comparison.hpp"

namespace davit::plan {
namespace {

std::vector<Trial> trials_of(const Substep& substep, const ObjectId& id, const Object& live) {
  using Verb = Trial::Verb;
  switch (substep.kind) {
    case Substep::Kind::patch: return {{Verb::patch, substep.resource, id, substep.body}};
    case Substep::Kind::delete_alone:
      return {{Verb::apply, kinds::resource_of(kinds::secret), copy_id(id), copy_secret(live)},
              {Verb::remove, substep.resource, id}};
    case Substep::Kind::recreate: return {{Verb::create, substep.resource, id, body_from_copy(live, substep.body)}};
    case Substep::Kind::delete_stuck: return {{Verb::remove, substep.resource, id}};
    default: return {};
  }
}

// What exists now holds the name and the quota that the write will find free. The right to create can be held to a name
// for an apply, but not for the plain create that alone can be tried.
bool says_nothing(const Trial& trial, const ApiError& error) {
  const bool creates = trial.verb == Trial::Verb::create;
  return !error || error.absent() || error.is(Reason::conflict) ||
         (creates && (error.is(Reason::denied) || error.exceeds_quota()));
}

}  // namespace

bool Upgrading::is_gone() const {
  const Copy* copy = find_in(cluster.copies, live.id());
  return copy != nullptr && *copy == Copy::stands_in;
}

Object Upgrading::after() const {
  if (outcome) return *outcome;
  if (!candidate.writes()) return live;
  return dry_run.error || is_gone() ? candidate.predicted(live) : dry_run.applied;
}

Substeps Upgrading::recreation(Json spec, const std::string& reason, Substeps between) const {
  Substeps all{{Substep::Kind::delete_alone, candidate.resource, {live.id()}, {}, "its pods go on running"}};
  append(all, std::move(between));
  all.push_back({Substep::Kind::recreate, candidate.resource, {live.id()}, std::move(spec), reason});
  return all;
}

ApiError Upgrading::refusal_of(const Substeps& substeps) const {
  ApiError first;
  for (const Substep& substep : substeps) {
    for (const ObjectId& id : substep.objects) {
      for (const Trial& trial : trials_of(substep, id, live)) {
        if (ApiError error = refusal_in(trial); !first) first = std::move(error);
      }
    }
  }
  return first;
}

ApiError Upgrading::refusal_in(const Trial& trial) const {
  const Answer* answer = cluster.try_write(trial);
  if (answer == nullptr || says_nothing(trial, answer->error)) return {};
  ApiError error = answer->error;
  if (draft.options.preview && error.is(Reason::denied)) return {};
  if (trial.id != live.id()) error.message = trial.id.str(live.id().ns) + ": " + error.message;
  return error;
}

void Upgrading::refuse(Code code, const ApiError& error) {
  findings.error(error.is(Reason::denied) ? Code::forbidden : code, candidate.object, error.message, error.hint);
}

void Upgrading::forgo(const ApiError& error, std::string_view consequence, const rbac::Grants& rights) {
  if (!error.is(Reason::denied)) {
    findings.warn(Code::rejected, candidate.object, std::string(consequence), error.message);
  } else if (!draft.options.preview) {
    findings.warn(Code::missing_rights, candidate.object, std::string(consequence),
                  "That takes " + join(rbac::clauses_of(rights, ""), "; ") + ".\ndavit rbac grants it.");
  }
}

rbac::Grants rights_for_recreation(const ObjectId& workload) {
  rbac::Grants rights;
  for (const ObjectId& id : {workload, copy_id(workload)})
    rbac::add_verbs(rights, kinds::resource_of({id.group, id.kind}), id, {"get", "create", "patch", "delete"});
  return rights;
}

}  // namespace davit::plan
