// The fixture of most end-to-end tests: the shared cluster, a fresh namespace, and an app called "app" in it.
#pragma once

#include "base/text.hpp"
#include "support/cluster.hpp"
#include "support/manifests.hpp"

namespace davit::test {

// What it printed, which must be one JSON document.
Json json_of(const Ran& ran);

// ", annotations: {kapp.k14s.io/KEY: VALUE, ...}", to follow a name.
std::string kapp(const std::map<std::string, std::string>& annotations);
std::string kapp_config(const std::string& rules);

struct Scenario {
  Scenario();

  // The manifests go in on standard input.
  [[nodiscard]] Ran deploy(const std::string& manifests, const std::string& flags = "") const;
  [[nodiscard]] Ran diff(const std::string& manifests, const std::string& flags = "") const;
  [[nodiscard]] Ran remove(const std::string& flags = "") const;
  // In the namespace.
  [[nodiscard]] Ran davit(const std::string& arguments, std::string_view input = "") const;
  [[nodiscard]] std::unique_ptr<Process> start(const std::string& arguments, const std::string& manifests = "",
                                               Process::Input input = Process::Input::pipe) const;

  // Kills davit just before that write, and the exit code is then 137. Writes count from one that holds `after`.
  // With `interrupts`, davit gets SIGINT instead.
  [[nodiscard]] Ran killed_at(int write, const std::string& arguments, const std::string& after = "",
                              bool interrupts = false) const;

  std::string kubectl(const std::string& arguments, std::string_view input = "") const;
  void apply(const std::string& manifests) const;
  [[nodiscard]] Json get(const std::string& what) const;
  [[nodiscard]] bool exists(const std::string& what) const { return !get(what).is_null(); }
  // A merge patch, in YAML.
  void patch(const std::string& what, const std::string& change) const;
  void await_ready(const std::string& what) const;

  // The names of the objects of a kind that match `flags`, joined by spaces.
  [[nodiscard]] std::string names(const std::string& kind, const std::string& flags = "") const;
  [[nodiscard]] std::string value(const std::string& what, std::string_view path) const;
  // "namespace/name".
  [[nodiscard]] std::string in(const std::string& name) const { return ns + "/" + name; }
  // A user who may do this in the namespace, and nothing else. Returns the flag that acts as them.
  [[nodiscard]] std::string user_with(const std::string& rules) const;

  Cluster& cluster = Cluster::shared();
  std::string ns;
  Folder folder;
  Variables variables;  // For davit, besides KUBECONFIG.
};

}  // namespace davit::test
