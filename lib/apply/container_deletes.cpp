#include "apply/container_deletes.hpp"

#include "observe/contents.hpp"

namespace davit::apply {

ContainerDeletes::ContainerDeletes(kube::Client& client, const plan::Plan& plan, const Discovery& discovery,
                                   OnVerdict on_verdict)
    : client_(client),
      plan_(plan),
      discovery_(discovery),
      foreign_objects_(plan.steps, plan.app_id, discovery),
      on_verdict_(std::move(on_verdict)) {}

void ContainerDeletes::look_now(const graph::Nodes& nodes) {
  std::set<ObjectId> ids;
  for (const graph::Node node : nodes) ids.insert(plan_.steps[node].id());
  const auto decide = [this, nodes](const observe::ContentsByContainer& found) {
    for (const graph::Node node : nodes) {
      const ObjectId& id = plan_.steps[node].id();
      on_verdict_(node, foreign_objects_.reason_to_keep(id, found.at(id)));
    }
  };
  observe::list_contents(client_, ids, discovery_, lifetime_.wrap(decide));
}

void ContainerDeletes::look_soon(graph::Node node) {
  waiting_.push_back(node);
  last_added_ = std::chrono::steady_clock::now();
}

void ContainerDeletes::look_if_due(bool is_idle) {
  if (!waiting_.empty() && (is_idle || std::chrono::steady_clock::now() - last_added_ > std::chrono::seconds(1)))
    look_now(std::exchange(waiting_, {}));
}

}  // namespace davit::apply
