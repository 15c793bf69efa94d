// A real control plane for tests, with kubectl and the audit log as witnesses that owe nothing to davit.
#pragma once

#include <memory>

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "support/process.hpp"
#include "support/reads.hpp"

namespace davit::test {

// The one in DAVIT_TEST_PROGRAM, or else the one beside the tests.
std::string davit_program();

// The server refuses unknown fields in any case. kubectl's own check would double its time, to read the schemas.
constexpr std::string_view apply_input = "apply --server-side --validate=false -f -";

// Requests in the order in which they arrived. One reads "AGENT VERB RESOURCE NAMESPACE/NAME", such as
// "davit delete roles shop/installer". A dry run has the verb "dry-run", and a subresource follows its resource.
struct Audit {
  Words requests;

  // Those that begin with `start`.
  [[nodiscard]] Words matching(std::string_view start) const;
  // davit's requests that change anything.
  [[nodiscard]] Words writes() const;
  // Both happened, and the last that is `first` came before the first that is `then`.
  [[nodiscard]] Evidence in_order(const std::string& first, const std::string& then) const;
};

class Cluster {
 public:
  Cluster();
  ~Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  // The one that the tests of one process share.
  static Cluster& shared();

  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path("cluster/" + name); }
  [[nodiscard]] std::string server() const;
  [[nodiscard]] int minor_version() const;

  [[nodiscard]] Ran davit(const std::string& arguments, std::string_view input = "", Variables variables = {}) const;
  [[nodiscard]] std::unique_ptr<Process> start_davit(const std::string& arguments,
                                                     Process::Input input = Process::Input::pipe,
                                                     Variables variables = {}) const;
  [[nodiscard]] Ran try_kubectl(const std::string& arguments, std::string_view input = "") const;
  // Must succeed. Returns its output.
  std::string kubectl(const std::string& arguments, std::string_view input = "") const;
  // Also waits until the CRDs among them are served, and the quotas are in force.
  void apply(const std::string& manifests, const std::string& flags = "") const;
  // Null if it does not exist.
  [[nodiscard]] Json get(const std::string& what) const;
  void await_rights(const std::string& user, const std::string& verb_and_resource) const;

  // It may exist already. Returns once it has its default account.
  void create_namespace(const std::string& name);
  // Kills it, and returns once a new one is ready.
  void restart_api_server();

  // The requests since the last call.
  Audit audit();

 private:
  void ask_supervisor(const std::string& line);

  Folder folder_;
  Process supervisor_;
  std::unique_ptr<Reads> reads_;
  std::streamoff audit_offset_ = 0;
};

// One of the loopback servers in tests/helpers/servers.py. It stops when this is destroyed.
class Server {
 public:
  Server(const Cluster& cluster, const std::string& arguments);

  [[nodiscard]] const std::string& port() const { return port_; }
  [[nodiscard]] std::string log() const { return process_.so_far().err; }
  // Returns once it has taken the line in.
  void tell(const std::string& line);

 private:
  Process process_;
  std::string port_;
};

// While this lives, the webhook of servers.py is called for every object that has the label `verdict`.
class Webhook {
 public:
  explicit Webhook(const Cluster& cluster);
  ~Webhook();
  Webhook(const Webhook&) = delete;
  Webhook& operator=(const Webhook&) = delete;

 private:
  const Cluster& cluster_;
  Server server_;
};

// While this lives, a run that starts takes a dead run's lock after 6 seconds instead of 15. It is not for runs that
// race: on a loaded machine, one could be taken for dead.
struct QuickTakeover {
  QuickTakeover();
  ~QuickTakeover();
  QuickTakeover(const QuickTakeover&) = delete;
  QuickTakeover& operator=(const QuickTakeover&) = delete;
};

// The folder of one of the public manifest sets; empty, with a note that the test is skipped, if they are not there.
std::string public_manifests(const std::string& name);

}  // namespace davit::test
