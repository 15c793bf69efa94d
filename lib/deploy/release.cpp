#include "deploy/release.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "chart/helm_record.hpp"
#include "kinds/guard_policy.hpp"
#include "object/other_tools.hpp"
#include "plan/foreign_objects.hpp"
#include "state/revisions.hpp"

namespace davit::deploy {
namespace {

struct HelmRelease {
  AppName name;
  std::set<ObjectId> objects;  // Without its hooks.
};

state::Input input_to_hand_over(Reader& reader, const state::Record& record) {
  const state::Revision& last = state::last_deployed(record);
  if (last.outcome != plan::outcome_succeeded)
    throw Error(
        "the app's last deploy did not succeed, so Helm would get a wrong account of it",
        "Roll it back, delete it, or deploy it first; with --wait=false, a deploy does not wait for it to be ready.");
  std::optional<state::Input> stored = reader.last_input(record, /*of_whole_app=*/false);
  if (!stored || stored->options.kapp.is_partial()) {
    throw Error("the manifests of the whole app are not stored, and Helm's record needs them",
                "Deploy it again first, with --history-max 1 or more and the right to create Secrets.");
  }
  return std::move(*stored);
}

// Helm would delete with this release an object that has moved to another since the last deploy.
bool is_still_own(const ObjectId& id, const plan::ClusterState& cluster, const AppName& release) {
  const Object* live = cluster.find(id);
  if (live == nullptr) return cluster.inventory.contains(id);
  return marks_of(*live).present() ? live->label(app_label) == cluster.app_id
                                   : is_among(helm_release_of(*live), {"", release.str()});
}

// As Helm would have stored it. Nothing for what is no part of a release.
std::optional<Object> for_helm(const Object& document, const state::Input& stored, const plan::ClusterState& cluster,
                               HelmRelease& release) {
  ObjectId id = document.id();
  const ApiResource* resource = cluster.discovery.preferred(id.group_kind());
  if (resource == nullptr || document.annotations().contains(chart_crd_annotation)) return std::nullopt;
  id.ns = resource->namespaced ? plan::destination(stored.options, id.ns) : "";
  if (stored.options.owned_by_others.contains(id)) return std::nullopt;
  if (document.annotation("helm.sh/hook").empty() && !is_still_own(id, cluster, release.name)) return std::nullopt;
  Json body = document.body();
  remove_source_marks(body);
  if (resource->namespaced && (!document.id().ns.empty() || id.ns != release.name.ns))
    body["metadata"]["namespace"] = id.ns;
  // It was there before the app, and so is to outlive the release too.
  if (const plan::InventoryEntry* entry = find_in(cluster.inventory, id); entry != nullptr && entry->adopted)
    body["metadata"]["annotations"]["helm.sh/resource-policy"] = "keep";
  if (document.annotation("helm.sh/hook").empty()) release.objects.insert(id);
  return Object(std::move(body), {document.source().file.empty() ? "manifests.yaml" : document.source().file});
}

// Adds Helm's record to what is wanted, unless a run that was cut short has written it.
HelmRelease hand_to_helm(Reader& reader, const state::Record& record, plan::DesiredState& want,
                         plan::ClusterState& cluster) {
  constexpr std::size_t longest_name = 53;
  const state::Input stored = input_to_hand_over(reader, record);
  const chart::EarlierRelease earlier = chart::release_of_app(cluster.record, stored, {});
  HelmRelease release{{stored.options.implied_ns(), earlier.name.empty() ? record.app.name : earlier.name}};
  if (release.name.name.size() > longest_name)
    throw Error(fmt::format("the name of a Helm release has at most {} characters", longest_name),
                "davit rename gives the app another.");
  Objects documents;
  for (const Object& each : earlier.documents.value_or(Objects())) {
    if (std::optional<Object> own = for_helm(each, stored, cluster, release)) documents.push_back(std::move(*own));
  }
  const plan::Answer records =
      reader.until_answered(cluster, [&] { return chart::helm_records(cluster, release.name); });
  if (records.error) throw Error("cannot tell whether Helm has a release of that name: " + records.error.message);
  const Object latest = records.objects.empty() ? Object() : chart::latest_of(records.objects);
  const std::string described = text_at(chart::release_in(latest), "info.description");
  const std::string of_app = fmt::format("Released by davit from the app {}", record.id);
  const std::string description = fmt::format("{}, revision {}", of_app, state::last_deployed(record).number);
  // The app's release may have stayed Helm's too, since Helm still had some of its objects.
  if (!records.objects.empty() && !described.starts_with(of_app) && latest.label("status") != "uninstalled" &&
      !record.settings.helm_releases.contains(release.name.str())) {
    throw Error(fmt::format("Helm has a release {} already", release.name.str()),
                "See: " + helm_line({"history"}, release.name, want.options.connection_flags));
  }
  if (stored.chart && !stored.chart->defaults.is_object()) {
    want.findings.warn(
        plan::Code::history,
        {"this revision lacks the chart's own values, so do not pass --reuse-values to Helm's first upgrade"});
  }
  if (described == description) return release;
  const std::int64_t revision =
      std::max<std::int64_t>(earlier.next_revision - 1, parse_integer(latest.label("version")).value_or(0) + 1);
  const Object secret =
      chart::helm_record(release.name, revision, stored.chart.value_or(state::RenderedChart{record.app.name, "0.0.0"}),
                         documents, want.options.time(), description);
  want.objects.push_back({secret, {.manage = plan::Manage::create}});
  return release;
}

void require_finished_replacements(const plan::ClusterState& cluster) {
  for (const auto& [id, entry] : cluster.inventory) {
    if (entry.copied || !entry.left_by.empty())
      throw Error(fmt::format("the replacement of {} is not finished",
                              entry.copied ? id.str(id.ns) : "Deployment/" + entry.left_by),
                  "Deploy the app, or roll it back, first.");
  }
}

}  // namespace

void release_objects(Reader& reader, const observe::AppState& app, plan::DesiredState& want,
                     plan::ClusterState& cluster) {
  if (!app.record && !cluster.inventory.empty())
    throw Error("davit has no record of the app, so there is nothing to release");
  if (!app.record) return;
  require_finished_replacements(cluster);
  const HelmRelease helm =
      want.options.release == plan::Release::to_helm ? hand_to_helm(reader, *app.record, want, cluster) : HelmRelease{};
  std::erase_if(want.findings.all, [](const plan::Finding& each) { return each.code == plan::Code::unconfirmed; });
  for (const auto& [id, entry] : plan::Inventory(cluster.inventory)) {
    const Object* live = cluster.find(id);
    // A guard is davit's own, and nothing would remove it later.
    if (live == nullptr || kinds::guard_in(*live)) continue;
    const bool is_for_helm = helm.objects.contains(id);
    plan::Policy& policy = want.leaving[id] = {.keep_reason = is_for_helm ? "goes to Helm" : "stays as it is"};
    policy.on_orphan.removed_annotations = {std::string(secret_fields_annotation), std::string(chart_crd_annotation)};
    if (!is_for_helm && !helm.name.name.empty() && entry.moved && entry.finished.empty() &&
        !live->annotations().contains(chart_crd_annotation))
      want.findings.warn(plan::Code::previous_owner, *live,
                         "the app has taken it over, but its last manifests lack it, so it goes to no Helm release",
                         "If a chart is to have it, deploy that chart first.");
    if (is_for_helm) {
      policy.on_orphan.labels["app.kubernetes.io/managed-by"] = "Helm";
      policy.on_orphan.annotations = {{"meta.helm.sh/release-name", helm.name.name},
                                      {"meta.helm.sh/release-namespace", helm.name.ns}};
    }
    // A run that was cut short has taken the marks off.
    if (marks_of(*live).present() || cluster.previous_owners.contains(id)) continue;
    if (is_for_helm && helm_release_of(*live).empty() && entry.uid == live->uid()) {
      cluster.previous_owners[id] = {};
    } else {
      cluster.inventory.erase(id);
    }
  }
  if (want.options.app.name.starts_with(plan::stack_prefix)) return;
  const std::string release =
      helm.name.str() == want.options.app.str() ? "a Helm release of its name" : "the Helm release " + helm.name.str();
  want.findings.note(plan::Code::previous_owner,
                     "Nothing is deleted or restarted. The app's record and revisions go" +
                         (helm.name.name.empty() ? std::string(".") : ", and it becomes " + release + "."));
}

}  // namespace davit::deploy
