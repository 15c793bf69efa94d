#include "diagnosis/identity.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "diagnosis/controllers.hpp"
#include "kinds/accounts.hpp"

namespace davit::diagnosis {
namespace {

struct Identity {
  const Object& resource;
  ObjectId account;
  bool is_gone = false;
  bool is_bound = true;  // Or not known to be unbound.
  std::optional<rbac::Grant> denied;
  bool is_looked_for = false;  // Its controller says that it cannot find the account.
};

// Only what was refused: any guess would grant too much.
void add_grant(Advice& advice, const ObjectId& account, const rbac::Grant& denied, const plan::ClusterState& cluster) {
  std::string ns = denied.ns;
  if (!ns.empty() && !cluster.takes_new_objects(ns) &&
      (ns != account.ns || !cluster.get(kinds::namespace_id(ns)).is_absent))
    ns.clear();
  const rbac::Right& right = denied.right;
  const std::string role = ns.empty() ? "clusterrole" : "role";
  const std::string resource = right.resource + (right.group.empty() ? "" : "." + right.group);
  const std::string name = fmt::format("clean-up:{}:{}:{}:{}", account.ns, account.name, right.verb, resource);
  advice.commands.push_back(kubectl(ns, {"create", role, name, "--verb=" + right.verb, "--resource=" + resource}));
  advice.commands.push_back(kubectl(ns, {"create", role + "binding", name, fmt::format("--{}={}", role, name),
                                         fmt::format("--serviceaccount={}:{}", account.ns, account.name)}));
  advice.afterwards.push_back(kubectl(ns, {"delete", role + "binding," + role, name, "--ignore-not-found"}));
  advice.text +=
      fmt::format(" This grants {} on {} in {}.", right.verb, right.resource, ns.empty() ? "every namespace" : ns);
}

std::vector<Advice> advice_on(const Identity& identity, Access& access) {
  const ObjectId& account = identity.account;
  const plan::Found home = access.cluster.get(kinds::namespace_id(account.ns));
  const bool lacks_rights = !identity.is_bound || identity.denied;
  Advice advice;
  if (home.object != nullptr && home.object->terminating()) {
    if (!lacks_rights || identity.is_looked_for || !may_be_impersonated(identity.resource, access)) return {};
    advice.text = fmt::format(
        "Nothing can be created in {}. If the controller impersonates the account, a binding elsewhere serves it.",
        account.ns);
    if (identity.denied) add_grant(advice, account, *identity.denied, access.cluster);
    if (!identity.denied) advice.text += " --fix makes one, if you pass the manifests of its rights with -f.";
    return {advice};
  }
  const char* missing = identity.is_gone ? "the account" : "its rights";
  advice.text = fmt::format("Apply the manifests that had {} again{}.", missing,
                            identity.is_gone || identity.denied ? ", or do without them as follows" : "");
  if (home.is_absent) advice.commands.push_back(kubectl("", {"create", "namespace", account.ns}));
  // The rights come first: some controllers give up their clean-up when they are refused.
  if (identity.denied) {
    add_grant(advice, account, *identity.denied, access.cluster);
  } else if (lacks_rights) {
    advice.text += " Once its controller says which right it is refused, the doctor shows how to grant just that.";
  }
  if (identity.is_gone) {
    advice.commands.push_back(kubectl(account.ns, {"create", "serviceaccount", account.name}));
    advice.afterwards.push_back(kubectl(account.ns, {"delete", "serviceaccount", account.name, "--ignore-not-found"}));
  }
  if (!identity.resource.terminating()) advice.afterwards.clear();
  return {advice};
}

// A message outlives its cause.
bool is_granted_now(const rbac::Grant& denied, const ObjectId& account, Access& access) {
  return std::ranges::any_of(access.bindings_of(account), [&](const Object& binding) {
    const Object* role = access.cluster.get(rbac::role_of(binding), true).object;
    return role != nullptr && is_among(binding.id().ns, {"", denied.ns}) &&
           rbac::allows(rbac::rights_of(*role), denied.right);
  });
}

std::optional<Link> acting_cause(const Object& resource, const ObjectId& account,
                                 const std::vector<std::string>& messages, Access& access) {
  const Objects bindings = access.bindings_of(account);
  const bool sees_all = access.rbac().is_complete;
  std::vector<std::string> dangling;
  for (const Object& each : bindings) {
    if (access.cluster.get(rbac::role_of(each)).is_absent)
      dangling.push_back(fmt::format("{} refers to {}, which is gone", each.id().str(account.ns),
                                     rbac::role_of(each).str(account.ns)));
  }
  Identity identity{resource, account, access.cluster.get(account).is_absent,
                    !sees_all || bindings.size() > dangling.size(), denial_in(messages, account)};
  if (identity.denied && is_granted_now(*identity.denied, account, access)) identity.denied.reset();
  identity.is_looked_for = !identity.denied && std::ranges::any_of(messages, [&](const std::string& each) {
    return contains(lower(each), "serviceaccount") && contains(each, account.name) && contains(each, "not found");
  });

  // Of a kind that is not known, the account may be only for pods, which need no rights.
  const bool is_sure = kinds::acts_as_account(resource.id()) || identity.denied;
  Link link{
      .text = fmt::format("it {} as {}", resource.terminating() ? "cleans up" : "acts", account.str(resource.id().ns))};
  Cause cause{Code::binding_gone, is_sure ? Certainty::certain : Certainty::likely, resource, account};
  if (identity.is_gone) {
    link.text += ", which is gone";
    cause.code = Code::account_gone;
    cause.certainty = Certainty::certain;
    if (kinds::skips_clean_up_without_account(resource.id())) {
      link.below.push_back({"without the account, Flux skips the clean-up and leaves its objects behind"});
      // So this alone holds up no delete.
      if (resource.terminating()) cause.certainty = Certainty::likely;
    }
    if (sees_all && bindings.empty()) link.below.push_back({"no binding is left for it"});
  } else if (identity.is_bound && !identity.denied) {
    return std::nullopt;
  } else if (!dangling.empty()) {
    link.text += ", which has lost a role";
    cause.code = Code::role_gone;
    cause.certainty = Certainty::certain;
  } else if (identity.is_bound && identity.denied) {
    const auto& [ns, right] = *identity.denied;
    link.text += fmt::format(", which may not {} {}{}", right.verb, right.resource, ns.empty() ? "" : " in " + ns);
  } else {
    link.text += ", which has no binding";
  }
  for (std::string& each : dangling) link.below.push_back({std::move(each)});
  link.cause = std::move(cause);
  link.advice = advice_on(identity, access);
  return link;
}

}  // namespace

std::optional<rbac::Grant> denial_in(const std::vector<std::string>& messages, const ObjectId& account) {
  const std::string opening = fmt::format(R"(User "{}" cannot )", rbac::principal_of(account).user);
  for (const std::string& message : messages) {
    const std::size_t start = message.find(opening);
    if (start == std::string::npos) continue;
    // VERB resource "PLURAL" in API group "GROUP" in the namespace "NS", or: at the cluster scope.
    const std::vector<std::string> parts = split(message.substr(start + opening.size()), '"');
    if (parts.size() < 5 || !parts[0].ends_with(" resource ") || parts[2] != " in API group ") continue;
    rbac::Grant grant{parts[4] == " in the namespace " && parts.size() > 5 ? parts[5] : "",
                      {parts[3], parts[1], "", split(parts[0], ' ').front()}};
    // Whoever can write a status or an Event can put anything there, so no wildcard and no escalation is taken up.
    const bool reads_or_deletes = is_among(grant.right.verb, {"get", "list", "watch", "delete", "deletecollection"});
    const bool writes =
        is_among(grant.right.verb, {"create", "update", "patch"}) && grant.right.group != kinds::rbac_group;
    if ((reads_or_deletes || writes) && is_dns_label(grant.right.resource) &&
        (grant.right.group.empty() || is_dns_subdomain(grant.right.group)) &&
        (grant.ns.empty() || is_dns_label(grant.ns)))
      return grant;
  }
  return std::nullopt;
}

bool may_be_impersonated(const Object& resource, Access& access) {
  if (kinds::needs_token(resource.id())) return false;
  const Objects pods = controller_pods(resource, access).value_or(Objects{});
  return pods.empty() || std::ranges::any_of(pods, [&](const Object& pod) {
           const rbac::Rights rights = access.rbac().index.rights_of(rbac::principal_of(kinds::pod_account(pod)));
           return std::ranges::any_of(rights, [](const rbac::Right& right) {
             return is_among(right.verb, {"impersonate", "*"}) &&
                    is_among(right.resource, {"serviceaccounts", "users", "*"});
           });
         });
}

std::vector<Link> identity_causes(const Object& resource, const std::vector<std::string>& messages, Access& access) {
  std::vector<Link> links;
  if (const std::optional<ObjectId> account = kinds::acting_account(resource)) {
    if (std::optional<Link> link = acting_cause(resource, *account, messages, access))
      links.push_back(std::move(*link));
  }
  for (const ObjectId& account : kinds::accounts_used_otherwise(resource)) {
    if (!access.cluster.get(account).is_absent) continue;
    links.push_back({.text = fmt::format("it names {}, which is gone", account.str(resource.id().ns)),
                     .cause = Cause{Code::account_gone, Certainty::likely, resource, account},
                     .advice = advice_on({resource, account, true}, access)});
  }
  return links;
}

}  // namespace davit::diagnosis
