// What the checks of whether pods will start share. A false alarm is worse than silence, so each says only what holds
// for the cluster as the plan will leave it, and for a controller as the caller.
#pragma once

#include <limits>

#include "checks/impact.hpp"
#include "kinds/pod_resources.hpp"
#include "kinds/pod_security.hpp"

namespace davit::checks {

// What a namespace demands of pods once the plan, and the rest of the stack, have run.
class NamespaceRules {
 public:
  // Each part is read only when it is asked for, or when a manifest may change it.
  NamespaceRules(const Impact& impact, std::string ns);

  struct Part {
    Objects objects;
    bool is_known = true;
    ApiError error;
    bool changes = false;
    bool loses_some = false;  // These are still there while the pods are made.
    long long last_wave = std::numeric_limits<long long>::min();

    // Whether the step's pods may be made before it has changed.
    [[nodiscard]] bool changes_after(const Step& step) const;
  };

  [[nodiscard]] Part limit_ranges() const { return part(kinds::limit_range); }
  [[nodiscard]] Part quotas() const { return part(kinds::quota); }
  [[nodiscard]] bool may_change(KindName kind) const;
  // Both as it is, and as it will be.
  [[nodiscard]] std::pair<Object, Object> name_space() const;
  [[nodiscard]] std::pair<kinds::SecurityLevel, kinds::SecurityLevel> security() const;
  // Nothing is in a Namespace that is yet to be made.
  [[nodiscard]] plan::Listed existing(KindName kind) const;

  // What the other apps of the stack are going to write in the namespace, and the Namespace if it is theirs.
  Objects of_others;

 private:
  [[nodiscard]] Part part(KindName kind) const;

  const Impact& impact_;
  std::string ns_;
  std::vector<const Step*> steps_;  // Those that write the Namespace, a LimitRange or a quota.
  bool is_new_;
};

// A workload whose pods the plan will create.
struct Starting {
  const Step& step;
  std::optional<Object> before;  // Nothing if none of its pods stay meanwhile.
  Object after;
  Object pod;                // As admission leaves it if `is_admitted`; else with the defaults that it will get.
  bool is_admitted = false;  // By the server, under the LimitRanges that will hold.
  ApiError refusal;
};

// The reads that were denied, as in "list nodes".
using Unchecked = std::set<std::string>;

void check_admission(const Starting& starting, const NamespaceRules& rules, const Impact& impact, Findings& findings);
void check_quotas(const std::string& ns, const std::vector<Starting>& starting, const NamespaceRules& rules,
                  const Impact& impact, Findings& findings, Unchecked& unchecked);
void check_scheduling(const Starting& starting, const ClusterState& cluster, Findings& findings, Unchecked& unchecked);

}  // namespace davit::checks
