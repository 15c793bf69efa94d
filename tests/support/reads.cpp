#include "support/reads.hpp"

#include <httplib.h>

#include <fmt/core.h>

#include "base/text.hpp"
#include "support/process.hpp"

namespace davit::test {
namespace {

struct KnownKind {
  const char* api;
  const char* names;  // The first is its plural.
  bool is_namespaced = true;
};

constexpr KnownKind known_kinds[] = {
    {"api/v1", "configmaps configmap"},
    {"api/v1", "namespaces namespace", false},
    {"api/v1", "persistentvolumeclaims persistentvolumeclaim pvc"},
    {"api/v1", "pods pod"},
    {"api/v1", "secrets secret"},
    {"api/v1", "serviceaccounts serviceaccount"},
    {"api/v1", "services service"},
    {"apis/admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations", false},
    {"apis/admissionregistration.k8s.io/v1", "validatingwebhookconfigurations", false},
    {"apis/apps/v1", "controllerrevisions"},
    {"apis/apps/v1", "deployments deployment"},
    {"apis/apps/v1", "replicasets"},
    {"apis/apps/v1", "statefulsets statefulset"},
    {"apis/batch/v1", "cronjobs"},
    {"apis/batch/v1", "jobs job"},
    {"apis/example.com/v1", "bundles bundle"},
    {"apis/networking.k8s.io/v1", "ingresses"},
    {"apis/rbac.authorization.k8s.io/v1", "clusterrolebindings clusterrolebinding", false},
    {"apis/rbac.authorization.k8s.io/v1", "clusterroles clusterrole", false},
    {"apis/rbac.authorization.k8s.io/v1", "rolebindings rolebinding"},
    {"apis/rbac.authorization.k8s.io/v1", "roles role"},
};

// Empty for a kind that is not among those.
std::string path_of_kind(const std::string& name, const std::string& ns) {
  for (const KnownKind& each : known_kinds) {
    if (const Words names = words(each.names); is_among(name, names))
      return fmt::format("/{}{}/{}", each.api, each.is_namespaced ? "/namespaces/" + ns : "", names.front());
  }
  return {};
}

}  // namespace

Reads::Reads(int port, const std::string& pki)
    : client_(std::make_unique<httplib::SSLClient>("localhost", port, pki + "/admin.crt", pki + "/admin.key")) {
  client_->set_hostname_addr_map({{"localhost", "127.0.0.1"}});
  client_->set_ca_cert_path(pki + "/ca.crt");
  client_->set_keep_alive(true);
  client_->set_tcp_nodelay(true);
  client_->set_read_timeout(std::chrono::minutes(1));
}

Reads::~Reads() = default;

Json Reads::get_path(const std::string& path, const std::string& selector) {
  const httplib::Params query = selector.empty() ? httplib::Params() : httplib::Params{{"labelSelector", selector}};
  const auto send = [&] { return client_->Get(path, query, {{"User-Agent", "tests"}}); };
  httplib::Result reply = send();
  // A server that has restarted has closed the connection.
  if (!reply) reply = send();
  if (reply && reply->status == 404) return {};
  if (!reply || reply->status != 200)
    throw std::runtime_error("cannot read " + path + ": " + (reply ? reply->body : httplib::to_string(reply.error())));
  return Json::parse(reply->body);
}

std::optional<Json> Reads::get(const std::string& arguments) {
  std::map<std::string, std::string> flags{{"-n", "default"}, {"-l", ""}};
  Words rest;
  const Words all = words(arguments);
  for (std::size_t index = 0; index < all.size(); ++index) {
    const auto flag = flags.find(all[index]);
    flag == flags.end() ? rest.push_back(all[index]) : void(flag->second = all.at(++index));
  }
  if (rest.size() != 1) return std::nullopt;
  const Words parts = split(rest.front(), '/');
  const Words paths =
      mapped(split(parts.front(), ','), [&](const std::string& kind) { return path_of_kind(kind, flags["-n"]); });
  if (is_among("", paths)) return std::nullopt;
  if (parts.size() > 1) return get_path(paths.front() + "/" + parts.back(), "");
  Json items = Json::array();
  for (const std::string& path : paths) {
    const Json list = get_path(path, flags["-l"]);
    const std::string& kind = text_at(list, "kind");
    for (Json each : list_at(list, "items")) {
      each.update({{"apiVersion", at(list, "apiVersion")}, {"kind", kind.substr(0, kind.rfind("List"))}});
      items.push_back(std::move(each));
    }
  }
  return Json{{"items", std::move(items)}};
}

}  // namespace davit::test
