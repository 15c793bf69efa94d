#include "diagnosis/scan.hpp"

#include "diagnosis/controllers.hpp"
#include "diagnosis/identity.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/finalizers.hpp"

namespace davit::diagnosis {
namespace {

// Only a kind that is known to need its account, or a resource with a finalizer, is worth reading whole.
std::vector<Link> trouble_to_come(const Object& live, const Scope& scope, Access& access) {
  const plan::ClusterState& cluster = access.cluster;
  const ObjectId& id = live.id();
  const bool calls_backend =
      !scope.objects.empty() && (kinds::is_webhook_configuration(id) || id.is(kinds::api_service) || id.is(kinds::crd));
  const bool needs_account =
      kinds::is_custom(id) && (kinds::acts_as_account(id) || !kinds::foreign_finalizers(live).empty());
  if ((!calls_backend && !needs_account) || (!id.ns.empty() && !cluster.takes_new_objects(id.ns))) return {};
  if (scope.objects.empty()) cluster.list({id.group_kind(), scope.ns, "", true});
  const Object* whole = cluster.get(id, true).object;
  if (whole == nullptr || whole->terminating()) return {};
  return calls_backend ? backend_causes(*whole, *whole, "", cluster) : identity_causes(*whole, {}, access);
}

const char* forecast_for(const ObjectId& id, const Link& why) {
  if (kinds::skips_clean_up_without_account(id) && why.cause && why.cause->code == Code::account_gone)
    return " will leave orphans when it is deleted";
  return kinds::is_custom(id) ? " may get stuck when it is deleted" : " can hold up deletes";
}

}  // namespace

std::vector<const Object*> objects_in(const Scope& scope, const plan::ClusterState& cluster) {
  std::vector<const Object*> all =
      scope.objects.empty() ? cluster.everything_in(scope.ns) : std::vector<const Object*>{};
  std::set<ObjectId> named = scope.objects;
  if (named.empty() && !scope.ns.empty()) named.insert(kinds::namespace_id(scope.ns));
  for (const ObjectId& id : named) {
    if (const Object* found = cluster.get(id).object) all.push_back(found);
  }
  return all;
}

Findings scan(const Scope& scope, const plan::ClusterState& cluster) {
  Access access(cluster);
  Objects terminating;
  Findings to_come;
  for (const Object* each : objects_in(scope, cluster)) {
    if (each->terminating()) {
      terminating.push_back(*each);
    } else if (std::vector<Link> causes = trouble_to_come(*each, scope, access); !causes.empty()) {
      const char* trouble = forecast_for(each->id(), causes.front());
      to_come.push_back(
          {plan::Severity::warning, each->id(), {.text = each->id().str() + trouble, .below = std::move(causes)}});
    }
  }
  Findings findings = follow_deletions(terminating, scope.stuck_after, access);
  if (scope.objects.empty())
    std::erase_if(findings, [](const Finding& each) { return each.severity == plan::Severity::note; });
  append(findings, std::move(to_come));
  return findings;
}

}  // namespace davit::diagnosis
