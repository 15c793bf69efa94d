#include "kube/kubeconfig.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "kube/requests.hpp"
#include "manifest/reader.hpp"
#include "source/files.hpp"

namespace davit::kube {
namespace {

namespace fs = std::filesystem;

// A cluster, user or context, with the file that its relative paths start from.
struct Entry {
  Json fields;
  fs::path file;

  [[nodiscard]] const std::string& text(std::string_view key) const { return text_at(fields, key); }
  [[nodiscard]] std::string path(std::string_view key) const {
    return text(key).empty() ? "" : (fs::absolute(file).parent_path() / text(key)).string();
  }
  [[nodiscard]] Error error(std::string message, std::string hint = {}) const {
    return Error(std::move(message), std::move(hint), {file.string()});
  }

  // Given as a file under `key`, or in base64 under `key`-data.
  [[nodiscard]] std::string pem(const std::string& key) const {
    const std::string& data = text(key + "-data");
    if (data.empty()) return text(key).empty() ? "" : source::read_file(path(key));
    if (!text(key).empty()) throw error(fmt::format("both {0} and {0}-data are set", key), "Remove one of them.");
    const auto decoded = base64_decode(data);
    if (!decoded) throw error(key + "-data is not base64");
    return *decoded;
  }
};

// The first file to name an entry gives all of it.
class Merged {
 public:
  void add(const fs::path& file, std::string bytes) {
    manifest::Reading reading = manifest::read_documents(std::move(bytes), file.string());
    throw_if_any(std::move(reading.problems));
    if (reading.documents.empty()) return;
    const Json& root = reading.documents.front().value;
    if (!root.is_object() || !is_among(text_at(root, "kind"), {"", "Config"})) {
      throw Error("this is not a kubeconfig", "", {file.string()});
    }
    if (current_context.empty()) current_context = text_at(root, "current-context");
    for (const std::string type : {"cluster", "user", "context"}) {
      for (const Json& item : list_at(root, type + "s")) {
        entries_[type].try_emplace(text_at(item, "name"), Entry{at(item, type), file});
      }
    }
  }

  [[nodiscard]] std::vector<std::string> names(const std::string& type) {
    return mapped(entries_[type], [](const auto& entry) { return entry.first; });
  }

  [[nodiscard]] const Entry& get(const std::string& type, const std::string& name) {
    const auto found = entries_[type].find(name);
    if (found != entries_[type].end()) return found->second;
    throw Error(fmt::format("the kubeconfig has no {} \"{}\"", type, name),
                names(type).empty() ? "" : "It has: " + some_of(names(type), 10));
  }

  std::string current_context;

 private:
  std::map<std::string, std::map<std::string, Entry>> entries_;
};

// Empty outside a pod.
std::string address_in_cluster() {
  const std::string host = environment("KUBERNETES_SERVICE_HOST");
  const std::string port = environment("KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) return "";
  return fmt::format("{}:{}", contains(host, ":") ? "[" + host + "]" : host, port);
}

Merged read_files(const ConfigOptions& options) {
  Merged merged;
  if (!options.kubeconfig_text.empty()) {
    merged.add("(the kubeconfig given as text)",
               replace_all(options.kubeconfig_text, "${KAPP_KUBERNETES_SERVICE_HOST_PORT}", address_in_cluster()));
  } else if (!options.kubeconfig.empty()) {
    merged.add(options.kubeconfig, source::read_file(options.kubeconfig));
  } else {
    const std::string listed = environment("KUBECONFIG");
    for (const std::string& file :
         listed.empty() ? std::vector{environment("HOME") + "/.kube/config"} : split(listed, ':')) {
      if (std::error_code ignored; fs::exists(file, ignored)) merged.add(file, source::read_file(file));
    }
  }
  return merged;
}

void read_cluster(const Entry& cluster, Config& config) {
  config.server = cluster.text("server");
  config.ca_pem = cluster.pem("certificate-authority");
  config.insecure = true_at(cluster.fields, "insecure-skip-tls-verify");
  config.tls_server_name = cluster.text("tls-server-name");
  config.proxy_url = cluster.text("proxy-url");
  if (config.server.empty()) throw cluster.error("the cluster has no server");
  if (!contains(config.server, "://")) config.server.insert(0, "https://");
  // The server is printed, so a password in it is dropped. It would not be sent either.
  const std::size_t host = config.server.find("://") + 3;
  const std::size_t at_sign = config.server.rfind('@', config.server.find('/', host));
  if (at_sign != std::string::npos && at_sign >= host) config.server.erase(host, at_sign + 1 - host);
  if (config.insecure && !config.ca_pem.empty()) {
    throw cluster.error("the cluster has both a certificate authority and insecure-skip-tls-verify",
                        "Remove one of them.");
  }
}

std::string cluster_info(const Entry& cluster, const Config& config) {
  Json info;
  for (const char* key : {"server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url"}) {
    if (has(cluster.fields, key)) info[key] = at(cluster.fields, key);
  }
  if (!config.ca_pem.empty()) info["certificate-authority-data"] = base64_encode(config.ca_pem);
  for (const Json& extension : list_at(cluster.fields, "extensions")) {
    if (text_at(extension, "name") == "client.authentication.k8s.io/exec") info["config"] = at(extension, "extension");
  }
  return to_json(info);
}

ExecPlugin read_plugin(const Entry& user) {
  const Entry exec{at(user.fields, "exec"), user.file};
  ExecPlugin plugin{.api_version = exec.text("apiVersion"),
                    .command = contains(exec.text("command"), "/") ? exec.path("command") : exec.text("command"),
                    .arguments = texts_at(exec.fields, "args"),
                    .interactive_mode = exec.text("interactiveMode"),
                    .install_hint = exec.text("installHint")};
  for (const Json& variable : list_at(exec.fields, "env")) {
    plugin.variables[text_at(variable, "name")] = text_at(variable, "value");
  }
  if (plugin.command.empty()) throw user.error("the credential plugin has no command");
  if (!is_among(plugin.api_version, {"client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"})) {
    throw user.error(fmt::format("the credential plugin's apiVersion, \"{}\", is not supported", plugin.api_version),
                     "Use client.authentication.k8s.io/v1 or v1beta1; updating the tool that wrote this file does so.");
  }
  if (plugin.interactive_mode.empty() && plugin.api_version.ends_with("/v1")) {
    throw user.error("the credential plugin needs an interactiveMode", "Set it to Never, IfAvailable or Always.");
  }
  return plugin;
}

void read_user(const Entry& user, const Entry& cluster, Config& config) {
  if (has(user.fields, "auth-provider")) {
    throw user.error(fmt::format("the auth-provider \"{}\" is not supported", user.text("auth-provider.name")),
                     "Use its exec credential plugin, such as kubelogin or gke-gcloud-auth-plugin.");
  }
  config.certificate_pem = user.pem("client-certificate");
  config.key_pem = user.pem("client-key");
  if (!config.certificate_pem.empty() && config.key_pem.empty()) {
    throw user.error("the user has a client certificate but no key");
  }
  config.token = trim(user.text("token"));
  config.token_file = user.path("tokenFile");
  if (!user.text("username").empty()) config.basic_auth = user.text("username") + ":" + user.text("password");
  if (has(user.fields, "exec")) config.exec = read_plugin(user);
  if (config.exec && true_at(user.fields, "exec.provideClusterInfo")) {
    config.exec->cluster_info = cluster_info(cluster, config);
  }
  config.as = {user.text("as"), user.text("as-uid"), texts_at(user.fields, "as-groups")};
  for_each_member(user.fields, "as-user-extra", [&](const std::string& key, const Json& values) {
    for (const std::string& value : texts_at(values, "")) config.as.extra.emplace(key, value);
  });
}

bool is_in_pod(const fs::path& account_folder) {
  std::error_code ignored;
  return !address_in_cluster().empty() && fs::exists(account_folder / "token", ignored);
}

std::string namespace_of_pod(const fs::path& account_folder) {
  std::string ns = environment("POD_NAMESPACE");
  if (std::error_code ignored; ns.empty() && fs::exists(account_folder / "namespace", ignored))
    ns = trim(source::read_file(account_folder / "namespace"));
  return ns.empty() ? "default" : ns;
}

Config from_context(Merged& merged, const std::string& name, const fs::path& account_folder) {
  const Entry& context = merged.get("context", name);
  const Entry& cluster = merged.get("cluster", context.text("cluster"));
  Config config{.context = name};
  if (!context.text("namespace").empty()) {
    config.ns = context.text("namespace");
  } else if (is_in_pod(account_folder)) {
    config.ns = namespace_of_pod(account_folder);
    config.ns_is_of_pod = true;
  }
  read_cluster(cluster, config);
  if (!context.text("user").empty()) read_user(merged.get("user", context.text("user")), cluster, config);
  return config;
}

std::optional<Config> in_cluster(const fs::path& folder) {
  if (!is_in_pod(folder)) return std::nullopt;
  return Config{.context = "this cluster",
                .server = "https://" + address_in_cluster(),
                .ns = namespace_of_pod(folder),
                .ca_pem = source::read_file(folder / "ca.crt"),
                .token_file = (folder / "token").string()};
}

}  // namespace

Config load_config(const ConfigOptions& options) {
  Merged merged = read_files(options);
  const std::string context = options.context.empty() ? merged.current_context : options.context;
  std::optional<Config> config =
      context.empty() ? in_cluster(options.account_folder) : from_context(merged, context, options.account_folder);
  if (!config && merged.names("context").empty()) {
    throw Error("no cluster is configured", "Set KUBECONFIG, pass --kubeconfig, or write ~/.kube/config.");
  }
  if (!config) {
    throw Error("the kubeconfig has no current context",
                "Pass --context with one of: " + some_of(merged.names("context"), 10));
  }
  if (!options.as_user.empty()) config->as.user = options.as_user;
  if (!options.as_groups.empty()) config->as.groups = options.as_groups;
  if (config->as.user.empty() && !config->as.groups.empty()) {
    throw Error("a group can be impersonated only together with a user", "Add --as USER.");
  }
  config->request_timeout = options.request_timeout;
  return *config;
}

std::vector<std::string> context_names(const ConfigOptions& options) { return read_files(options).names("context"); }

}  // namespace davit::kube
