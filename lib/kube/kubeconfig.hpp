// Which cluster to talk to, and as whom: kubeconfig files and in-cluster configuration, by kubectl's rules.
#pragma once

#include <map>
#include <vector>

#include "base/time.hpp"

namespace davit::kube {

struct ConfigOptions {
  std::string kubeconfig;
  std::string kubeconfig_text;  // If set, no file is read.
  std::string context;
  std::string as_user;
  std::vector<std::string> as_groups;
  Duration request_timeout = std::chrono::seconds(70);  // The API server gives up after 60.
  std::string account_folder = "/var/run/secrets/kubernetes.io/serviceaccount";
};

struct ExecPlugin {
  std::string api_version;
  std::string command;
  std::vector<std::string> arguments;
  std::map<std::string, std::string> variables;
  std::string interactive_mode;
  std::string install_hint;
  std::string cluster_info;  // JSON; empty unless the plugin asks for it.
};

struct Impersonation {
  std::string user;
  std::string uid;
  std::vector<std::string> groups;
  std::multimap<std::string, std::string> extra;
};

struct Config {
  std::string context;
  std::string server;
  std::string ns = "default";
  bool ns_is_of_pod = false;  // The context names none, and davit runs in a pod.

  std::string ca_pem;
  bool insecure = false;
  std::string tls_server_name;
  std::string proxy_url;

  std::string certificate_pem;
  std::string key_pem;
  std::string token;
  std::string token_file;
  std::string basic_auth;  // "user:password"
  std::optional<ExecPlugin> exec;
  Impersonation as;
  Duration request_timeout = ConfigOptions{}.request_timeout;
};

Config load_config(const ConfigOptions& options);
std::vector<std::string> context_names(const ConfigOptions& options);

}  // namespace davit::kube
