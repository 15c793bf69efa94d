#include "chart/earlier_release.hpp"

#include <ranges>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "manifest/objects.hpp"
#include "object/other_tools.hpp"

namespace davit::chart {
namespace {

// Each gets its template back, and loses a name that davit made from its generateName.
Objects documents_of_chart(const state::Input& stored, const std::optional<Rendering>& rendering,
                           const Objects& other_documents) {
  const std::set<ObjectId> others = ids_of(other_documents);
  const std::size_t count = std::min(rendering ? rendering->templates.size() : SIZE_MAX, stored.documents.size());
  Objects documents;
  for (const Object& each : std::span(stored.documents).last(count)) {
    if (!rendering && others.contains(each.id())) continue;
    Json body = each.body();
    const std::string& prefix = text_at(body, "metadata.generateName");
    if (!prefix.empty() && each.id().name.starts_with(prefix.substr(0, 50))) body["metadata"].erase("name");
    documents.emplace_back(std::move(body), Location{rendering ? rendering->templates[documents.size()] : ""});
  }
  return documents;
}

}  // namespace

EarlierRelease release_of_app(const plan::RecordState& record, const std::optional<state::Input>& stored,
                              const Objects& other_documents) {
  EarlierRelease release{.exists = record.ever_succeeded || !record.settings.kapp_label.empty(),
                         .has_succeeded = record.last_succeeded};
  std::int64_t count = 0;
  for (const plan::Revision& each : record.revisions) {
    if (each.description == "delete") continue;
    // davit 0.3 told every chart that it was at revision 1. As under Helm, a rollback counts.
    release.revision = std::max<std::int64_t>(each.release_revision, 1);
    count = each.rollback_to > 0 ? std::max(count, release.revision) + 1 : release.revision;
    if (!each.release_name.empty()) release.name = each.release_name;
  }
  release.next_revision = count + 1;
  if (!stored) return release;
  if (stored->chart && release.name.empty()) release.name = stored->options.app.name;
  release.chart = stored->chart;
  release.rendering = decode_rendering(stored->chart ? stored->chart->rendering : Json());
  release.documents = documents_of_chart(*stored, release.rendering, other_documents);
  return release;
}

plan::Answer helm_records(const plan::ClusterState& cluster, const AppName& release) {
  plan::Answer answer;
  for (const KindName kind : {kinds::secret, kinds::config_map}) {
    const plan::Listed listed = cluster.list(
        {make_id(kind, "", "").group_kind(), release.ns, "", /*whole=*/true, "owner=helm,name=" + release.name});
    std::ranges::copy_if(listed.objects, std::back_inserter(answer.objects), is_helm_record);
    if (answer.objects.empty() && !answer.error) answer.error = listed.error;
  }
  return answer;
}

const Object& latest_of(const Objects& records) {
  return *std::ranges::max_element(records, {},
                                   [](const Object& each) { return parse_integer(each.label("version")); });
}

Json release_in(const Object& record) {
  std::string text = text_at(record.body(), "data.release");
  if (record.is(kinds::secret)) text = base64_decode(text).value_or("");
  const std::string packed = base64_decode(text).value_or("");
  return parse_json(gunzip(packed, manifest::max_input_bytes).value_or(packed)).value_or(Json());
}

std::optional<Objects> objects_of_release(const Json& release, bool with_hooks) {
  std::vector<manifest::File> files{{"", text_at(release, "manifest")}};
  for (const Json& hook : list_at(release, "hooks")) {
    if (with_hooks) files.push_back({"", text_at(hook, "manifest")});
  }
  manifest::Loaded loaded = manifest::objects_in(std::move(files));
  return release.is_object() && loaded.problems.empty() ? std::optional(std::move(loaded.objects)) : std::nullopt;
}

EarlierRelease release_of_helm(const Objects& records) {
  if (records.empty() || latest_of(records).label("status") == "uninstalled") return {};
  const Object& latest = latest_of(records);
  const Json release = release_in(latest);
  const std::int64_t version = parse_integer(latest.label("version")).value_or(1);
  // A rollback of Helm's repeats the manifests that were rendered for an earlier revision.
  const std::vector<std::string> words = split(text_at(release, "info.description"), ' ');
  const std::int64_t rendered_for =
      words.front() == "Rollback" ? parse_integer(words.back()).value_or(version) : version;
  return {.name = latest.label("name"),
          .exists = true,
          .has_succeeded = latest.label("status") == "deployed",
          .revision = rendered_for,
          .next_revision = version + 1,
          .documents = objects_of_release(release, true),
          .chart = state::RenderedChart{.version = text_at(release, "chart.metadata.version"),
                                        .values = has(release, "config") ? at(release, "config") : Json::object()}};
}

}  // namespace davit::chart
