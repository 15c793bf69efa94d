// The deciding look at what a Namespace or a CRD holds, just before its delete: by then, finalizers have removed what
// they were going to, and others may have added something.
#pragma once

#include "kube/client.hpp"
#include "plan/foreign_objects.hpp"
#include "plan/plan.hpp"

namespace davit::apply {

// The plan and the discovery must outlive this.
class ContainerDeletes {
 public:
  // `reason_to_keep` is empty if the step's object may go.
  using OnVerdict = std::function<void(graph::Node, const std::string& reason_to_keep)>;

  ContainerDeletes(kube::Client& client, const plan::Plan& plan, const Discovery& discovery, OnVerdict on_verdict);

  void look_now(const graph::Nodes& nodes);
  // A look at a Namespace takes a request for each kind, so those whose turns come close together share one.
  void look_soon(graph::Node node);
  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }
  // `is_idle` if no other step is under way.
  void look_if_due(bool is_idle);

 private:
  kube::Client& client_;
  const plan::Plan& plan_;
  const Discovery& discovery_;
  plan::ForeignObjects foreign_objects_;
  OnVerdict on_verdict_;
  graph::Nodes waiting_;
  std::chrono::steady_clock::time_point last_added_;
  http::Lifetime lifetime_;
};

}  // namespace davit::apply
