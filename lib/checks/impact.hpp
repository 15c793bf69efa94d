// What running a plan does to pods, data, rights and exposure.
#pragma once

#include "checks/checks.hpp"
#include "plan/required_reads.hpp"

namespace davit::checks {

// What the checks share. Each is given one of these.
class Impact {
 public:
  Impact(const Plan& of_plan, const ClusterState& of_cluster);

  // The step's object as it is, and as it will be; nothing if there is none. Of one that is not written and was not
  // read whole, its manifest.
  [[nodiscard]] std::optional<Object> before(const Step& step) const;
  [[nodiscard]] std::optional<Object> after(const Step& step) const;
  // The workload, with no more replicas than an autoscaler that the plan writes allows.
  [[nodiscard]] Object capped(Object workload) const;
  // Whether the step is written, and is not a hook that has run just so before.
  [[nodiscard]] bool is_new_write(const Step& step) const;
  // Whether all the Deployment's old pods stay until its new ones are ready.
  [[nodiscard]] bool supersedes_pods(const Step& step) const;
  [[nodiscard]] const Step* step_of(const ObjectId& id) const;
  [[nodiscard]] bool deletes(const ObjectId& id) const { return step_of(id) != nullptr && step_of(id)->deletes(); }
  [[nodiscard]] std::string name_of(const ObjectId& id) const { return id.str(plan.options.implied_ns()); }

  // Each of the next three asks for what it has not got, and gives what is known so far.
  const Object* look_up(const ObjectId& id, bool whole);
  void list(KindName kind, const std::string& ns);  // In every namespace if that is empty.
  const plan::Contents* contents_of(const ObjectId& container);

  // `text` follows the object's name.
  plan::Finding& add(Severity severity, Code code, const ObjectId& object, std::string_view text,
                     std::string hint = {});

  const Plan& plan;
  const ClusterState& cluster;
  plan::Reads& reads = cluster.wanted;
  std::vector<plan::Finding> findings;
  std::map<ObjectId, std::int64_t> most_replicas;  // By the target of each autoscaler that the plan writes.

 private:
  [[nodiscard]] std::optional<Object> as_written(const Step& step) const;

  std::map<ObjectId, const Step*> steps_;
};

}  // namespace davit::checks
