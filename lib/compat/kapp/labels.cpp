#include "compat/kapp/labels.hpp"

#include "base/bytes.hpp"
#include "compat/kapp/annotations.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"

namespace davit::compat {
namespace {

using Labels = std::map<std::string, std::string>;

bool has_pod_template(const ObjectId& id) {
  return kinds::is_workload(id) && !id.is(kinds::pod) && !id.is(kinds::replication_controller);
}

std::vector<FieldPath> usual_places(const Object& manifest) {
  std::vector<FieldPath> paths{field_path("metadata.labels")};
  if (kapp_annotation(manifest, "disable-default-ownership-label-rules") != nullptr) return paths;
  if (has_pod_template(manifest.id())) paths.push_back(field_path(kinds::pod_metadata_path(manifest.id()) + ".labels"));
  if (manifest.is(kinds::stateful_set)) paths.push_back(field_path("spec.volumeClaimTemplates[].metadata.labels"));
  return paths;
}

std::vector<FieldPath> selectors(const Object& manifest, const Config& config, bool default_scoping) {
  std::vector<FieldPath> paths;
  if (kapp_annotation(manifest, "disable-label-scoping") != nullptr) return paths;
  paths = matching(config.scoping, manifest);
  if (!default_scoping) return paths;
  append(paths, matching(config.default_scoping, manifest));
  if (kapp_annotation(manifest, "disable-default-label-scoping-rules") != nullptr) return paths;
  if (manifest.is(kinds::service)) paths.push_back(field_path("spec.selector"));
  const bool old_budget = manifest.id().kind == "PodDisruptionBudget" && manifest.api_version() == "policy/v1beta1";
  if (old_budget || has_pod_template(manifest.id())) paths.push_back(field_path("spec.selector.matchLabels"));
  return paths;
}

void put_labels(Json& body, const std::vector<FieldPath>& paths, const Labels& labels, bool makes_maps) {
  for (const FieldPath& path : paths) {
    for (const FieldPath& map : expand(body, path)) {
      if (!makes_maps && !value_at(body, map).is_object()) continue;
      for (const auto& [key, value] : labels) set_field(body, map / key, value);
    }
  }
}

}  // namespace

void add_labels(plan::DesiredState& want, const Config& config, const std::string& app_id) {
  const std::string& label = want.settings.kapp_label;
  if (label.empty() && !(config.scoping.empty() && config.default_scoping.empty())) {
    want.findings.warn(
        plan::Code::no_effect,
        {.message =
             "Config: labelScopingRules have no effect: davit changes selectors only in an app that was kapp's"});
  }
  if (label.empty() && config.labels.empty() && config.ownership.empty()) return;
  const std::size_t equals = label.find('=');
  const Labels of_app = label.empty() ? Labels{{std::string(app_label), app_id}}
                                      : Labels{{label.substr(0, equals), label.substr(equals + 1)}};

  for (auto& [manifest, policy, invalid, later_runs] : want.objects) {
    if (policy.manage == plan::Manage::annotate) continue;
    Labels labels = config.labels;
    std::vector<FieldPath> scoped;
    if (!label.empty()) {
      labels.insert(*of_app.begin());
      labels["kapp.k14s.io/association"] = "v1." + md5_hex(kapp_key_of(manifest.id()));
      scoped = selectors(manifest, config, want.options.kapp.default_scoping);
    }
    const std::vector<FieldPath> usual = usual_places(manifest);
    const std::vector<FieldPath> ruled = matching(config.ownership, manifest);
    manifest.edit([&](Json& body) {
      put_labels(body, usual, labels, true);
      put_labels(body, ruled, labels, true);
      put_labels(body, ruled, of_app, true);
      put_labels(body, scoped, of_app, false);
    });
  }
}

}  // namespace davit::compat
