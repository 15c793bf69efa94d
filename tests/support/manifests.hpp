// Small manifests for tests. Each is one YAML document with its "---", so they can be joined with +.
// A name may be "namespace/name", and may be followed by more metadata: "web, labels: {a: b}".
#pragma once

#include <string>

#include "object/object.hpp"

namespace davit::test {

// `rest` holds further top-level fields, as block YAML.
std::string object(std::string_view api_version, std::string_view kind, const std::string& name,
                   std::string_view rest = "");

std::string name_space(const std::string& name);
std::string config_map(const std::string& name, const std::string& data = "a: b");
std::string secret(const std::string& name, const std::string& data = "password: hunter22");
std::string account(const std::string& name);
std::string token_secret(const std::string& name, const std::string& account_name);
std::string service(const std::string& name, const std::string& spec = "");

// `kind` is Role or ClusterRole.
std::string role(const std::string& kind, const std::string& name, const std::string& rules);
// `kind` is that of the binding, and `to` is "Role/name" or "ClusterRole/name".
std::string binding(const std::string& kind, const std::string& name, const std::string& to,
                    const std::string& subjects);
std::string subject(const std::string& ns, const std::string& name);

// An account with a Role and RoleBinding of the same name, which let a Bundle's controller do its work.
std::string identity(const std::string& ns, const std::string& name);

struct Workload {
  std::string kind = "Deployment";
  std::string image = "app:1";
  std::string spec;  // Further fields, in flow style.
  std::string pod;   // Of the pod's spec.
  std::string pod_metadata;
  std::string container;
};

// Its pods have the label app=<name>.
std::string workload(const std::string& name, const Workload& options = {});

// A Job with Helm's annotation for these events. `more` holds further annotations, each after a comma.
std::string hook_job(const std::string& name, const std::string& events, const std::string& more = "",
                     Workload options = {});

// Of the group example.com, with an open schema. `status` gives the properties of its status.
std::string definition(const std::string& kind, const std::string& scope = "Namespaced",
                       const std::string& status = "");
std::string custom(const std::string& kind, const std::string& name, const std::string& spec = "");
// A namespaced kind of that group. Each version has its name and the schema of its spec; the last is stored.
std::string versioned_definition(const std::string& kind,
                                 const std::vector<std::pair<std::string, std::string>>& versions);

// Throws unless the text is sound.
Objects objects(const std::string& yaml);
// Those of a file or folder.
Objects objects_at(const std::string& path);
Json yaml(const std::string& text);

}  // namespace davit::test
