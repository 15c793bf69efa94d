#include "deploy/deploy_logs.hpp"

#include "base/text.hpp"
#include "compat/kapp/annotations.hpp"
#include "kinds/workloads.hpp"

namespace davit::deploy {
namespace {

constexpr std::string_view logs_annotation = "kapp.k14s.io/deploy-logs";

bool asks_for_logs(const Object& pod, const std::string& container, bool is_new) {
  const std::string* when = compat::kapp_annotation(pod, "deploy-logs");
  const std::string* names = compat::kapp_annotation(pod, "deploy-logs-container-names");
  if (when == nullptr ||
      (names != nullptr && !names->empty() && !is_among(container, split(replace_all(*names, " ", ""), ',')))) {
    return false;
  }
  return *when == "for-new-or-existing" || (is_new ? is_among(*when, {"", "for-new"}) : *when == "for-existing");
}

}  // namespace

status::LogChoice pods_to_show(const plan::Plan& plan, bool all) {
  Objects workloads;
  for (const plan::Step& step : plan.steps) {
    if (step.leaves() || !kinds::is_workload(step.id())) continue;
    if (all || at(step.object.body(), kinds::pod_metadata_path(step.id()) + ".annotations").contains(logs_annotation)) {
      workloads.push_back(step.object);
    }
  }
  status::LogChoice choice = status::pods_of(workloads);
  choice.follow = true;
  choice.wants = [all, is_ours = choice.wants](const Object& pod, const std::string& container, bool is_new) {
    return (all || asks_for_logs(pod, container, is_new)) && is_ours(pod, container, is_new);
  };
  return choice;
}

}  // namespace davit::deploy
