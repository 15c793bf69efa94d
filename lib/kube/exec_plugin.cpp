#include "kube/exec_plugin.hpp"

#include <unistd.h>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "process/child.hpp"

namespace davit::kube {
namespace {

std::string output_of(const ExecPlugin& plugin, bool interactive) {
  process::Program program{.description = "the credential plugin " + plugin.command,
                           .arguments = plugin.arguments,
                           .variables = plugin.variables,
                           .shares_input = interactive,
                           .shares_errors = true,
                           .may_leave_agent = true,
                           .timeout = std::chrono::minutes(5)};  // Long enough for someone to log in through a browser.
  program.arguments.insert(program.arguments.begin(), plugin.command);
  Json info = {{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}};
  info["spec"]["interactive"] = interactive;
  if (auto cluster = parse_json(plugin.cluster_info)) info["spec"]["cluster"] = std::move(*cluster);
  program.variables["KUBERNETES_EXEC_INFO"] = to_json(info);
  try {
    process::Ended ended = process::run(program);
    if (!ended.succeeded) throw Error(program.description + " failed", "Log in to your provider again, then retry.");
    return std::move(ended.output);
  } catch (const process::NotInstalled& error) {
    throw Error(error.what(), plugin.install_hint.empty() ? "Install it, or correct the command in your kubeconfig."
                                                          : plugin.install_hint);
  }
}

}  // namespace

Credential run_plugin(const ExecPlugin& plugin) {
  const bool interactive = plugin.interactive_mode != "Never" && isatty(STDIN_FILENO) == 1;
  if (plugin.interactive_mode == "Always" && !interactive) {
    throw Error(fmt::format("the credential plugin {} needs a terminal on standard input", plugin.command));
  }
  const Json reply = parse_json(output_of(plugin, interactive)).value_or(Json());
  if (text_at(reply, "apiVersion") != plugin.api_version) {
    throw Error(fmt::format("the credential plugin {} did not print an ExecCredential of {}", plugin.command,
                            plugin.api_version));
  }
  Credential credential{text_at(reply, "status.token"), text_at(reply, "status.clientCertificateData"),
                        text_at(reply, "status.clientKeyData"),
                        parse_timestamp(text_at(reply, "status.expirationTimestamp"))};
  if (credential.token.empty() && (credential.certificate_pem.empty() || credential.key_pem.empty())) {
    throw Error(
        fmt::format("the credential plugin {} gave neither a token nor a certificate with its key", plugin.command));
  }
  return credential;
}

}  // namespace davit::kube
