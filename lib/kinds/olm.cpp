#include "kinds/olm.hpp"

#include "kinds/names.hpp"

namespace davit::kinds {
namespace {

Json body_of(KindName kind, const std::string& ns, const std::string& name) {
  return {{"apiVersion", kind.group.empty() ? "v1" : std::string(kind.group) + "/v1"},
          {"kind", kind.kind},
          {"metadata", {{"namespace", ns}, {"name", name}}}};
}

}  // namespace

Objects installed_for(const Object& version, const std::string& ns) {
  Objects objects;
  const Json& install = at(version.body(), "spec.install.spec");
  const auto add_account = [&](const std::string& name) {
    if (!name.empty() && name != "default") objects.emplace_back(body_of(service_account, ns, name));
  };
  for (const Json& each : list_at(install, "deployments")) {
    objects.emplace_back(body_of(deployment, ns, text_at(each, "name")));
    add_account(text_at(each, "spec.template.spec.serviceAccountName"));
  }
  Json generated_role = body_of(cluster_role, "", "");
  for (const std::string_view list : {"permissions", "clusterPermissions"}) {
    for (const Json& each : list_at(install, list)) {
      add_account(text_at(each, "serviceAccountName"));
      for (const Json& rule : list_at(each, "rules")) generated_role["rules"].push_back(rule);
      if (list == "permissions") {
        generated_role["rules"].push_back(
            {{"apiGroups", {""}}, {"resources", {"namespaces"}}, {"verbs", {"get", "list", "watch"}}});
      }
    }
  }
  if (has(generated_role, "rules")) {
    objects.emplace_back(std::move(generated_role));
    objects.emplace_back(body_of(cluster_role_binding, "", ""));
  }
  for (const Json& webhook : list_at(version.body(), "spec.webhookdefinitions")) {
    objects.emplace_back(body_of(service, ns, ""));
    const std::string& type = text_at(webhook, "type");
    if (type == "ValidatingAdmissionWebhook") objects.emplace_back(body_of(validating_webhooks, "", ""));
    if (type == "MutatingAdmissionWebhook") objects.emplace_back(body_of(mutating_webhooks, "", ""));
  }
  return objects;
}

}  // namespace davit::kinds
