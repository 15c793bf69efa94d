// What a run has made of its hooks, and which of them are to be deleted when. It decides, and does no I/O.
#pragma once

#include "apply/outcome.hpp"

namespace davit::apply {

class HookRuns {
 public:
  struct Made {
    graph::Node step = 0;
    Object object;
    bool is_deleted = false;
  };

  // The plan must outlive this.
  explicit HookRuns(const plan::Plan& plan);

  void made(graph::Node step, const Object& object) { made_[object.id()] = {step, object}; }
  // The hook may still be running, so it is not deleted.
  void leave(const ObjectId& id) { made_.erase(id); }
  // What an earlier step has made under this name; null if nothing.
  [[nodiscard]] const Made* find(const ObjectId& id) const { return find_in(made_, id); }

  // The step has succeeded. Returns whether all the hooks of its event now have.
  bool succeeded(graph::Node step);

  // Each of these returns the hooks to delete, and counts them as deleted.
  std::vector<Made> take_at_end_of(plan::Hook::When event);
  std::vector<Made> take_at_end_of_run(const Outcome& outcome);

 private:
  std::vector<Made> take(const std::function<bool(graph::Node, const plan::Hook&)>& goes);

  const plan::Plan& plan_;
  std::map<plan::Hook::When, std::set<graph::Node>> unfinished_;
  std::map<ObjectId, Made> made_;
};

}  // namespace davit::apply
