#include "support/manifests.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "manifest/objects.hpp"
#include "manifest/reader.hpp"
#include "source/load.hpp"

namespace davit::test {
namespace {

constexpr std::string_view rbac = "rbac.authorization.k8s.io/v1";

std::string more(const std::string& fields) { return fields.empty() ? "" : ", " + fields; }

std::string bare(const std::string& name) { return split(split(name, ',').front(), '/').back(); }

}  // namespace

std::string object(std::string_view api_version, std::string_view kind, const std::string& name,
                   std::string_view rest) {
  const std::size_t slash = name.substr(0, name.find(',')).find('/');
  const std::string ns = slash == std::string::npos ? "" : "namespace: " + name.substr(0, slash) + ", ";
  return fmt::format("---\napiVersion: {}\nkind: {}\nmetadata: {{{}name: {}}}\n{}\n", api_version, kind, ns,
                     name.substr(slash + 1), rest);
}

std::string name_space(const std::string& name) { return object("v1", "Namespace", name); }
std::string config_map(const std::string& name, const std::string& data) {
  return object("v1", "ConfigMap", name, "data: {" + data + "}");
}
std::string secret(const std::string& name, const std::string& data) {
  return object("v1", "Secret", name, "stringData: {" + data + "}");
}
std::string account(const std::string& name) { return object("v1", "ServiceAccount", name); }

std::string token_secret(const std::string& name, const std::string& account_name) {
  return object("v1", "Secret", name + ", annotations: {kubernetes.io/service-account.name: " + account_name + "}",
                "type: kubernetes.io/service-account-token");
}

std::string service(const std::string& name, const std::string& spec) {
  const std::string ports = contains(spec, "ports:") ? "" : ", ports: [{port: 443}]";
  return object("v1", "Service", name,
                fmt::format("spec: {{selector: {{app: {}}}{}{}}}", bare(name), ports, more(spec)));
}

std::string role(const std::string& kind, const std::string& name, const std::string& rules) {
  return object(rbac, kind, name, "rules: [" + rules + "]");
}

std::string binding(const std::string& kind, const std::string& name, const std::string& to,
                    const std::string& subjects) {
  const std::vector<std::string> parts = split(to, '/');
  return object(rbac, kind, name,
                fmt::format("roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: {}, name: {}}}\nsubjects: [{}]",
                            parts[0], parts[1], subjects));
}

std::string subject(const std::string& ns, const std::string& name) {
  return fmt::format("{{kind: ServiceAccount, namespace: {}, name: {}}}", ns, name);
}

std::string identity(const std::string& ns, const std::string& name) {
  const std::string id = ns + "/" + name;
  return account(id) + role("Role", id, "{apiGroups: [''], resources: [configmaps], verbs: [create, delete]}") +
         binding("RoleBinding", id, "Role/" + name, subject(ns, name));
}

std::string workload(const std::string& name, const Workload& options) {
  const bool ends = options.kind == "Job";
  const std::string labels = "{app: " + bare(name) + "}";
  const std::string pod = fmt::format("{{containers: [{{name: main, image: '{}'{}}}]{}{}}}", options.image,
                                      more(options.container), ends ? ", restartPolicy: Never" : "", more(options.pod));
  if (options.kind == "Pod") return object("v1", "Pod", name, "spec: " + pod);
  const std::string selector = ends ? "" : ", selector: {matchLabels: " + labels + "}";
  return object(ends ? "batch/v1" : "apps/v1", options.kind, name,
                fmt::format("spec: {{template: {{metadata: {{labels: {}{}}}, spec: {}}}{}{}}}", labels,
                            more(options.pod_metadata), pod, selector, more(options.spec)));
}

std::string hook_job(const std::string& name, const std::string& events, const std::string& more, Workload options) {
  options.kind = "Job";
  options.spec = "backoffLimit: 0";
  return workload(name + ", annotations: {helm.sh/hook: '" + events + "'" + more + "}", options);
}

std::string definition(const std::string& kind, const std::string& scope, const std::string& status) {
  const std::string plural = lower(kind) + "s";
  const std::string open = "type: object, x-kubernetes-preserve-unknown-fields: true";
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", plural + ".example.com",
                fmt::format(R"(spec:
  group: example.com
  scope: {0}
  names: {{kind: {1}, plural: {2}}}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {{status: {{}}}}
    schema:
      openAPIV3Schema: {{type: object, properties: {{spec: {{{3}}}, status: {{{3}, properties: {{{4}}}}}}}}})",
                            scope, kind, plural, open, status));
}

std::string custom(const std::string& kind, const std::string& name, const std::string& spec) {
  return object("example.com/v1", kind, name, "spec: {" + spec + "}");
}

std::string versioned_definition(const std::string& kind,
                                 const std::vector<std::pair<std::string, std::string>>& versions) {
  std::string text = fmt::format(
      "spec:\n  group: example.com\n  scope: Namespaced\n  names: {{kind: {}, plural: {}s}}\n  versions:", kind,
      lower(kind));
  for (const auto& [name, spec] : versions) {
    text += fmt::format(
        "\n  - {{name: {}, served: true, storage: {}, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: "
        "{{type: object, {}}}}}}}}}}}",
        name, name == versions.back().first, spec);
  }
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", lower(kind) + "s.example.com", text);
}

Objects objects(const std::string& yaml) {
  manifest::Loaded loaded = manifest::objects_in({{"test.yaml", yaml}});
  throw_if_any(loaded.problems);
  return loaded.objects;
}

Objects objects_at(const std::string& path) { return source::load({{path}}, false).objects; }

Json yaml(const std::string& text) {
  manifest::Reading reading = manifest::read_documents(text, "test.yaml");
  throw_if_any(reading.problems);
  return reading.documents.at(0).value;
}

}  // namespace davit::test
