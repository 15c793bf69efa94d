#include "support/cluster.hpp"

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <thread>
#include <tuple>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "source/files.hpp"

namespace davit::test {
namespace {

std::string describe(const Json& event) {
  const Json& target = at(event, "objectRef");
  const std::string& uri = text_at(event, "requestURI");
  const std::string subresource = has(target, "subresource") ? "/" + text_at(target, "subresource") : "";
  const std::string ns = text_at(target, "resource") == "namespaces" ? "" : text_at(target, "namespace");
  return fmt::format("{} {} {}{} {}/{}", lower(split(text_at(event, "userAgent"), '/').front()),
                     contains(uri, "dryRun=") ? "dry-run" : text_at(event, "verb"),
                     target.is_null() ? uri : text_at(target, "resource"), subresource, ns, text_at(target, "name"));
}

Process& started(Process& process, std::string_view sign) {
  if (!process.prints(sign)) throw std::runtime_error("a helper did not start:\n" + process.so_far().all());
  return process;
}

}  // namespace

std::string davit_program() {
  if (std::string given = environment("DAVIT_TEST_PROGRAM"); !given.empty()) return given;
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / "davit").string();
}

Words Audit::matching(std::string_view start) const {
  Words found;
  std::ranges::copy_if(requests, std::back_inserter(found),
                       [&](const std::string& each) { return each.starts_with(start); });
  return found;
}

Words Audit::writes() const {
  Words found = matching("davit ");
  std::erase_if(found, [](const std::string& each) {
    return is_among(words(each)[1], {"get", "list", "watch", "dry-run"}) || contains(each, " selfsubject");
  });
  return found;
}

Evidence Audit::in_order(const std::string& first, const std::string& then) const {
  const auto last_of_first = std::find(requests.rbegin(), requests.rend(), first);
  const auto first_of_then = std::ranges::find(requests, then);
  Words relevant = requests;
  std::erase_if(relevant, [&](const std::string& each) { return each != first && each != then; });
  const bool holds =
      last_of_first != requests.rend() && first_of_then != requests.end() && last_of_first.base() <= first_of_then;
  return {holds, fmt::format("\"{}\" before \"{}\", but saw:\n{}", first, then, join(relevant, "\n"))};
}

Cluster::Cluster()
    : supervisor_({"python3", "tests/cluster/cluster.py", "run", path("")}, {{"DAVIT_KUBE_FRUGAL", "1"}}) {
  // Installing Kubernetes can take longer than a test would wait; the supervisor bounds its own start.
  while (supervisor_.running() && !supervisor_.prints("ready\n")) {
  }
  started(supervisor_, "ready\n");
  reads_ = std::make_unique<Reads>(std::stoi(split(server(), ':').back()), path("pki"));
}

// It stops by itself when its input ends, and a signal on top of that could cut its clean-up short.
Cluster::~Cluster() {
  supervisor_.close_input();
  while (supervisor_.running()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

Cluster& Cluster::shared() {
  static Cluster cluster;
  return cluster;
}

std::string Cluster::server() const {
  return text_at(parse_json(source::read_file(path("kubeconfig"))).value_or(Json()).at("clusters").at(0),
                 "cluster.server");
}

int Cluster::minor_version() const {
  return std::stoi(text_at(parse_json(kubectl("get --raw /version")).value_or(Json()), "minor"));
}

Ran Cluster::davit(const std::string& arguments, std::string_view input, Variables variables) const {
  variables.try_emplace("KUBECONFIG", path("kubeconfig"));
  return run(words(davit_program() + " " + arguments), input, variables);
}

std::unique_ptr<Process> Cluster::start_davit(const std::string& arguments, Process::Input input,
                                              Variables variables) const {
  variables.try_emplace("KUBECONFIG", path("kubeconfig"));
  return std::make_unique<Process>(words(davit_program() + " " + arguments), variables, input);
}

Ran Cluster::try_kubectl(const std::string& arguments, std::string_view input) const {
  // A quarter of a short run of kubectl would go to collecting garbage.
  return run(words(path("kubectl") + " " + arguments), input,
             {{"KUBECONFIG", path("kubeconfig")}, {"HOME", folder_.path()}, {"GOGC", "off"}, {"GOMEMLIMIT", "256MiB"}});
}

std::string Cluster::kubectl(const std::string& arguments, std::string_view input) const {
  const Ran ran = try_kubectl(arguments, input);
  if (ran.code != 0) throw std::runtime_error("kubectl " + arguments + " failed:\n" + ran.all());
  return ran.out;
}

void Cluster::apply(const std::string& manifests, const std::string& flags) const {
  const std::string names = kubectl(std::string(apply_input) + " -o name " + flags, manifests);
  // Admission goes by a quota's status, which a controller writes.
  const auto are_counted = [&] {
    const Json quotas = get("resourcequotas -A");
    return std::ranges::all_of(list_at(quotas, "items"), [](const Json& each) {
      return has(each, "status.used") && at(each, "status.hard") == at(each, "spec.hard");
    });
  };
  if (contains(names, "resourcequota/") && !eventually(are_counted)) throw std::runtime_error("a quota has no status");
  for (const std::string& name : split(names, '\n')) {
    if (!name.starts_with("customresourcedefinition")) continue;
    const std::string resource = name.substr(name.find('/') + 1);
    const std::string plural = resource.substr(0, resource.find('.'));
    const bool served = eventually([&] {
      return contains(kubectl("api-resources -o name"), resource) && try_kubectl("get " + resource).code == 0;
    });
    if (!served) throw std::runtime_error(plural + " are not served");
  }
}

Json Cluster::get(const std::string& what) const {
  if (std::optional<Json> found = reads_->get(what)) return std::move(*found);
  return parse_json(kubectl("get --ignore-not-found --show-managed-fields -o json " + what)).value_or(Json());
}

void Cluster::await_rights(const std::string& user, const std::string& verb_and_resource) const {
  if (!eventually([&] { return try_kubectl("auth can-i " + verb_and_resource + " --as " + user).code == 0; })) {
    throw std::runtime_error(user + " may still not " + verb_and_resource);
  }
}

void Cluster::create_namespace(const std::string& name) { ask_supervisor("namespace " + name); }
void Cluster::restart_api_server() { ask_supervisor("restart"); }

void Cluster::ask_supervisor(const std::string& line) {
  const auto answers = [&] { return occurrences(supervisor_.so_far().out, "done: "); };
  const std::size_t before = answers();
  supervisor_.type(line + "\n");
  eventually([&] { return !supervisor_.running() || answers() > before; });
  if (answers() == before) throw std::runtime_error(line + " failed:\n" + supervisor_.so_far().all());
}

Audit Cluster::audit() {
  std::ifstream log(path("audit.log"));
  log.seekg(audit_offset_);
  Audit audit;
  for (std::string line; std::getline(log, line) && !log.eof();
       audit_offset_ += static_cast<std::streamoff>(line.size()) + 1) {
    audit.requests.push_back(describe(parse_json(line).value_or(Json())));
  }
  return audit;
}

Server::Server(const Cluster& cluster, const std::string& arguments)
    : process_(words("python3 tests/helpers/servers.py " + cluster.path("pki") + " " + arguments), {}),
      port_(trim(started(process_, "\n").so_far().out)) {}

void Server::tell(const std::string& line) {
  process_.type(line + "\n");
  started(process_, "done: " + line);
}

Webhook::Webhook(const Cluster& cluster) : cluster_(cluster), server_(cluster, "webhook 127.0.0.1") {
  cluster.apply(fmt::format(R"(apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{name: by-verdict}}
webhooks:
- name: verdict.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {{url: 'https://127.0.0.1:{}', caBundle: {}}}
  objectSelector: {{matchExpressions: [{{key: verdict, operator: Exists}}]}}
  rules: [{{apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: [CREATE, UPDATE, DELETE]}}])",
                            server_.port(), base64_encode(source::read_file(cluster.path("pki/ca.crt")))));
  const std::string probe = "{apiVersion: v1, kind: ConfigMap, metadata: {name: probe, labels: {verdict: deny}}}";
  const auto is_called = [&] {
    return contains(cluster.try_kubectl("create --dry-run=server --validate=false -f -", "---\n" + probe).err,
                    "not on my watch");
  };
  if (!eventually(is_called)) throw std::runtime_error("the webhook is not called");
}

Webhook::~Webhook() { std::ignore = cluster_.try_kubectl("delete mutatingwebhookconfiguration by-verdict"); }

QuickTakeover::QuickTakeover() { setenv("DAVIT_TEST_LOCK_TAKEOVER", "6s", 1); }
QuickTakeover::~QuickTakeover() { unsetenv("DAVIT_TEST_LOCK_TAKEOVER"); }

std::string public_manifests(const std::string& name) {
  const std::string data = environment("DAVIT_TEST_DATA");
  if (data.empty()) std::cout << "skipped: DAVIT_TEST_DATA is not set\n";
  return data.empty() ? "" : data + "/manifests/" + name;
}

}  // namespace davit::test
