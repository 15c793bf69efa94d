#include "kube/exec_plugin.hpp"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/json.hpp"

namespace davit::kube {
namespace {

// Long enough for someone to log in through a browser.
constexpr auto timeout = std::chrono::minutes(5);

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_for(const ExecPlugin& plugin, bool interactive) {
  Json info = {{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}};
  info["spec"]["interactive"] = interactive;
  if (auto cluster = parse_json(plugin.cluster_info)) info["spec"]["cluster"] = std::move(*cluster);
  std::map<std::string, std::string> variables = plugin.variables;
  variables["KUBERNETES_EXEC_INFO"] = to_json(info);

  std::vector<std::string> lines;
  for (char** previous_owners = environ; *previous_owners != nullptr; ++previous_owners) {
    const std::string line = *previous_owners;
    if (!variables.contains(line.substr(0, line.find('=')))) lines.push_back(line);
  }
  for (const auto& [name, value] : variables) lines.push_back(fmt::format("{}={}", name, value));
  return lines;
}

// Nothing if the writer falls silent for too long.
std::optional<std::string> read_to_end(int descriptor) {
  std::string output;
  std::array<char, 4096> block{};
  for (;;) {
    pollfd readable{.fd = descriptor, .events = POLLIN};
    if (poll(&readable, 1, std::chrono::milliseconds(timeout).count()) == 0) return std::nullopt;
    const ssize_t count = read(descriptor, block.data(), block.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return output;
    if (count > 0) output.append(block.data(), static_cast<std::size_t>(count));
  }
}

std::string output_of(const ExecPlugin& plugin, bool interactive) {
  std::vector<std::string> arguments = plugin.arguments;
  arguments.insert(arguments.begin(), plugin.command);
  std::vector<std::string> variables = environment_for(plugin, interactive);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot run the credential plugin: too many open files");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  if (!interactive) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, plugin.command.c_str(), &actions, nullptr, pointers_to(arguments).data(),
                                   pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  const std::optional<std::string> output = read_to_end(ends[0]);
  close(ends[0]);
  if (failure != 0) {
    throw Error(
        fmt::format("cannot run the credential plugin {}: {}", plugin.command,
                    std::generic_category().message(failure)),
        plugin.install_hint.empty() ? "Install it, or correct the command in your kubeconfig." : plugin.install_hint);
  }

  if (!output) kill(child, SIGKILL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (!output) {
    throw Error(fmt::format("the credential plugin {} gave no answer in {}", plugin.command, format_duration(timeout)));
  }
  if (status != 0) {
    throw Error(fmt::format("the credential plugin {} failed", plugin.command),
                "Log in to your provider again, then retry.");
  }
  return *output;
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
