#include "chart/helm_takeover.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/field_tree.hpp"
#include "object/other_tools.hpp"

namespace davit::chart {
namespace {

std::string how_to_export(const AppName& release, const plan::Options& options) {
  return fmt::format("Export them, and pass --values {0}, or list that in a stack's helm.values:\n{1} -o yaml > {0}",
                     shell_line({release.name + "-helm-values.yaml"}),
                     helm_line({"get", "values"}, release, options.connection_flags));
}

}  // namespace

std::optional<EarlierRelease> helm_release_to_take(const AppName& release, const Chart& chart,
                                                   const EarlierRelease& of_app, const Context& context) {
  const plan::RecordState& record = context.cluster.record;
  const bool has_chart = !record.revisions.empty() && !record.revisions.back().chart.empty();
  const bool is_unfinished = !record.settings.helm_releases.empty();
  const bool takes_over = context.options.take_over || context.options.kapp.override_ownership || is_unfinished;
  if (of_app.exists && !is_unfinished && (has_chart || !takes_over)) return std::nullopt;
  plan::ClusterState cluster{context.cluster.discovery};
  helm_records(cluster, release);
  context.read(cluster);
  const plan::Answer records = helm_records(cluster, release);
  EarlierRelease found = release_of_helm(records.objects);
  const bool has_values = found.chart && !found.chart->values.empty();
  if (!chart.has_values && (takes_over || (record.exists && found.exists)) && (records.error || has_values)) {
    throw Error(records.error
                    ? "cannot tell whether the Helm release has values of its own: " + records.error.message
                    : fmt::format("the Helm release {} has values of its own, and none are given", release.str()),
                how_to_export(release, context.options) + "\nTo do without them, give /dev/null in its place.");
  }
  if (!found.exists || !has_chart) return found.exists ? std::optional(std::move(found)) : std::nullopt;
  // An earlier run has begun the takeover.
  if (of_app.exists) return std::nullopt;
  found.has_succeeded = found.has_succeeded && of_app.revision <= found.revision;
  found.next_revision = std::max(found.next_revision, of_app.next_revision);
  return found;
}

void warn_of_dropped_values(const EarlierRelease& of_helm, const AppName& release, const Json& given,
                            const plan::Options& options, plan::Findings& findings) {
  const Json values = of_helm.chart ? of_helm.chart->values : Json();
  const Json tree = kinds::field_tree(values, given,
                                      [](const Json& old, const Json& now) { return !old.is_null() && now.is_null(); });
  std::set<std::string> names;
  for (const FieldPath& field : kinds::fields_of_tree(tree, values)) {
    const FieldPath keys(field.begin(), std::ranges::find_if(field, [](const PathPart& part) {
                           return part.kind != PathPart::Kind::key;
                         }));
    // A list is given whole, so one that is shorter now is meant to be.
    if (value_at(given, keys).is_null()) names.insert(join(mapped(keys, &PathPart::key), "."));
  }
  if (names.empty()) return;
  findings.warn(plan::Code::previous_owner, {.message = "the Helm release has values that are not given now: " +
                                                        some_of({names.begin(), names.end()}, 10),
                                             .hint = how_to_export(release, options)});
}

}  // namespace davit::chart
