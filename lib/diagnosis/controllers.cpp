#include "diagnosis/controllers.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "health/conditions.hpp"
#include "health/failing_pods.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/webhooks.hpp"
#include "kinds/workloads.hpp"

namespace davit::diagnosis {
namespace {

// By namespace. An empty name stands for all the accounts there.
using Accounts = std::map<std::string, std::set<std::string>>;

std::optional<Accounts> controller_accounts(const Object& resource, Access& access) {
  if (!access.rbac().is_complete) return std::nullopt;
  Accounts named;
  Accounts all;
  for (const auto& [binding, names_group] : access.finalizing(resource.id().group_kind())) {
    if (!is_among(binding.id().ns, {"", resource.id().ns})) continue;
    for (const rbac::Subject& subject : rbac::subjects_of(binding)) {
      constexpr std::string_view of_namespace = "system:serviceaccounts:";
      if (is_among(subject.name, {"system:serviceaccounts", "system:authenticated"})) return std::nullopt;
      std::optional<ObjectId> account = rbac::account_of(subject.name);
      if (subject.name.starts_with(of_namespace)) account = {.ns = subject.name.substr(of_namespace.size())};
      if (!account || !is_dns_label(account->ns)) continue;
      all[account->ns].insert(account->name);
      if (names_group) named[account->ns].insert(account->name);
    }
  }
  // Where some accounts are given the kind by name, one that may do everything is not its controller.
  return kinds::is_custom(resource.id()) && !named.empty() ? named : all;
}

bool runs_as(const Object& workload, const std::set<std::string>& names) {
  return names.contains("") || names.contains(kinds::pod_account(workload).name);
}

bool has_running_container(const Object& pod) {
  return kinds::is_running(pod) && std::ranges::any_of(health::containers_of(pod), &health::ContainerRun::running);
}

// Says why each such workload of the namespace has no pod at work.
void add_idle_workloads(Link& link, const std::string& ns, const std::function<bool(const Object&)>& is_meant,
                        const plan::ClusterState& cluster) {
  const plan::Listed pods = cluster.list(kinds::pod, ns, true);
  for (const KindName kind : {kinds::deployment, kinds::stateful_set}) {
    for (const Object& workload : cluster.list(kind, ns, true).objects) {
      if (!is_meant(workload) || workload.terminating()) continue;
      const std::string trouble = health::trouble_among(workload, Objects(pods.objects.begin(), pods.objects.end()));
      if (kinds::pod_count(workload) > 0) {
        link.below.push_back(
            {fmt::format("{} has no pod at work{}{}", workload.id().str(), trouble.empty() ? "" : ": ", trouble)});
      } else {
        link.below.push_back({workload.id().str() + " is scaled to 0"});
        link.advice.push_back(
            {"Start it again:", {kubectl(ns, {"scale", argument_for(workload.id()), "--replicas=1"})}});
      }
    }
  }
}

// Nothing unless it is known to have no backend.
std::optional<Link> missing_backend(const ObjectId& service, const plan::ClusterState& cluster) {
  const plan::Found found = cluster.get(service, true);
  if (found.is_absent) return Link{service.str() + " is gone"};
  if (found.object == nullptr || text_at(found.object->body(), "spec.type") == "ExternalName") return std::nullopt;
  const plan::Listed slices = cluster.list({.kind = {"discovery.k8s.io", "EndpointSlice"},
                                            .ns = service.ns,
                                            .whole = true,
                                            .labels = "kubernetes.io/service-name=" + service.name});
  const plan::Listed pods = cluster.list(kinds::pod, service.ns, true);
  const auto has_endpoint = [](const Object& slice) {
    return std::ranges::any_of(list_at(slice.body(), "endpoints"),
                               [](const Json& each) { return at(each, "conditions.ready") != false; });
  };
  const auto is_ready = [&](const Object& pod) {
    return kinds::serves(pod, *found.object) && kinds::is_running(pod) && health::readiness(pod).ready();
  };
  if (!slices.is_known || !pods.is_known || std::ranges::any_of(slices.objects, has_endpoint) ||
      std::ranges::any_of(pods.objects, is_ready))
    return std::nullopt;
  Link link{service.str() + " has no ready pod"};
  add_idle_workloads(
      link, service.ns, [&](const Object& workload) { return kinds::serves(workload, *found.object); }, cluster);
  return link;
}

// `otherwise` is the advice for when the backend cannot simply be started.
Link without_backend(std::string text, Cause cause, Link why, Advice otherwise) {
  Link link{.text = std::move(text), .cause = std::move(cause), .advice = std::exchange(why.advice, {})};
  if (link.advice.empty()) link.advice.push_back(std::move(otherwise));
  link.below.push_back(std::move(why));
  return link;
}

std::optional<Link> webhook_cause(const Object& configuration, const kinds::Webhook& webhook, const Object& held,
                                  const std::vector<std::string>& messages, const plan::ClusterState& cluster) {
  if (text_at(*webhook.spec, "failurePolicy") == "Ignore") return std::nullopt;
  const bool has_failed = std::ranges::any_of(messages, [&](const std::string& each) {
    return contains(each, fmt::format(R"(failed calling webhook "{}")", webhook.name));
  });
  std::optional<Link> why = webhook.service ? missing_backend(*webhook.service, cluster) : std::nullopt;
  // A condition of its own may exempt this request, and a failure may be over.
  const bool is_sure = why && (has_failed || at(*webhook.spec, "matchConditions").empty());
  if (!why && has_failed) why = Link{"its last call failed"};
  if (!why) return std::nullopt;
  const auto set_policy = [&](const char* policy) {
    const Json patch = {{"webhooks", Json::array({{{"name", webhook.name}, {"failurePolicy", policy}}})}};
    return kubectl("", {"patch", lower(configuration.id().kind), configuration.id().name, "-p", to_json(patch)});
  };
  return without_backend(fmt::format("the webhook {} of {} fails closed, and {}", webhook.name,
                                     configuration.id().str(), is_sure ? "has no backend" : "likely has no backend"),
                         {Code::no_backend, is_sure ? Certainty::certain : Certainty::likely, held,
                          webhook.service.value_or(ObjectId{}), configuration},
                         std::move(*why),
                         {"Bring its backend back. Or let all requests pass it unchecked for a while:",
                          {set_policy("Ignore")},
                          {set_policy("Fail")}});
}

}  // namespace

std::optional<Objects> controller_pods(const Object& resource, Access& access) {
  const std::optional<Accounts> accounts = controller_accounts(resource, access);
  if (!accounts) return std::nullopt;
  Objects running;
  bool sees_all = true;
  for (const auto& [ns, names] : *accounts) {
    const plan::Listed pods = access.cluster.list(kinds::pod, ns, true);
    sees_all = sees_all && pods.is_known;
    for (const Object& pod : pods.objects) {
      if (runs_as(pod, names) && has_running_container(pod)) running.push_back(pod);
    }
  }
  return sees_all ? std::optional(running) : std::nullopt;
}

std::optional<Link> controller_link(const Object& resource, Access& access) {
  const std::optional<Objects> pods = controller_pods(resource, access);
  if (!pods) return std::nullopt;
  std::set<std::string> names;
  for (const Object& pod : *pods) names.insert(kinds::workload_of(pod).str());
  if (!names.empty()) return Link{"its controller may be " + some_of({names.begin(), names.end()}, 3)};
  Link link{
      .text = fmt::format(
          "no running workload may update a {}, so its controller is likely gone, unless it runs outside the cluster",
          resource.id().kind),
      .cause = Cause{Code::no_controller, Certainty::likely, resource}};
  if (!kinds::is_custom(resource.id())) return link;
  for (const auto& entry : controller_accounts(resource, access).value_or(Accounts{}))
    add_idle_workloads(
        link, entry.first, [&](const Object& workload) { return runs_as(workload, entry.second); }, access.cluster);
  return link;
}

std::vector<Link> webhook_causes(const Object& object, std::string_view operation,
                                 const std::vector<std::string>& messages, const plan::ClusterState& cluster) {
  std::vector<Link> links;
  const ApiResource* resource = cluster.discovery.preferred(object.id().group_kind());
  const Object* its_namespace =
      object.id().ns.empty() ? nullptr : cluster.get(kinds::namespace_id(object.id().ns)).object;
  for (const KindName kind : {kinds::mutating_webhooks, kinds::validating_webhooks}) {
    for (const Object& configuration : cluster.list(kind, "", true).objects) {
      for (const kinds::Webhook& webhook : kinds::webhooks_of(configuration)) {
        if (resource == nullptr || !kinds::is_called_for(webhook, operation, object, *resource, its_namespace))
          continue;
        if (std::optional<Link> link = webhook_cause(configuration, webhook, object, messages, cluster))
          links.push_back(std::move(*link));
      }
    }
  }
  return links;
}

std::vector<Link> backend_causes(const Object& caller, const Object& held, const std::string& error,
                                 const plan::ClusterState& cluster) {
  std::vector<Link> links;
  for (const kinds::Webhook& webhook : kinds::webhooks_of(caller)) {
    if (std::optional<Link> link = webhook_cause(caller, webhook, held, {}, cluster)) links.push_back(std::move(*link));
  }
  if (kinds::is_webhook_configuration(caller.id())) return links;
  const health::Condition available(caller.body(), "Available");
  if (caller.is(kinds::api_service) && !available.is_false()) return links;
  const std::vector<ObjectId> services = kinds::services_called_for(caller);
  std::optional<Link> why = services.empty() ? std::nullopt : missing_backend(services.front(), cluster);
  const Certainty certainty = why || caller.is(kinds::crd) ? Certainty::certain : Certainty::likely;
  if (const std::string said = caller.is(kinds::crd) ? error : available.text(); !why && !said.empty())
    why = Link{said};
  if (!why) return links;
  const Cause cause{Code::no_backend, certainty, held, services.empty() ? ObjectId{} : services.front(), caller};
  const std::string& name = caller.id().name;
  if (caller.is(kinds::api_service))
    return {without_backend(caller.id().str() + " has no backend", cause, std::move(*why),
                            {"Bring its backend back. If that was uninstalled for good, with all that it served:",
                             {kubectl("", {"delete", "apiservice", name})}})};
  return {without_backend(
      fmt::format("the conversion webhook of {} has no backend", caller.id().str()), cause, std::move(*why),
      {"Bring its backend back. If that was uninstalled for good, and no resource of the kind is to stay:",
       {kubectl("", {"patch", "crd", name, "--type=merge", "-p",
                     R"({"spec":{"conversion":{"strategy":"None","webhook":null}}})"})}})};
}

}  // namespace davit::diagnosis
