#include "state/kapp_record.hpp"

#include <fmt/core.h>

#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kube/requests.hpp"
#include "object/other_tools.hpp"

namespace davit::state {
namespace {

Json spec_of(const Object& record) { return parse_json(text_at(record.body(), "data.spec")).value_or(Json()); }

KappChange change_from(const Json& spec, const std::string& name) {
  const auto time_at = [&](std::string_view key) {
    const auto time = parse_timestamp(text_at(spec, key));
    return time && *time > Timestamp{} ? format_timestamp(*time) : "";
  };
  return {name,
          time_at("startedAt"),
          time_at("finishedAt"),
          has(spec, "successful") ? std::optional(true_at(spec, "successful")) : std::nullopt,
          text_at(spec, "description"),
          texts_at(spec, "namespaces")};
}

kube::Collection records_in(const std::string& ns, std::string selector) {
  return {kinds::resource_of(kinds::config_map), ns, kube::Detail::whole, std::move(selector)};
}

// Nothing if the ConfigMap is not such a record. Throws if it is a damaged one.
std::optional<KappApp> kapp_app_in(const Object& record) {
  if (!record.labels().contains(kapp_record_label)) return std::nullopt;
  const Json spec = spec_of(record);
  const std::string& value = text_at(spec, "labelValue");
  if (value.empty() || text_at(spec, "labelKey").empty()) {
    throw Error("kapp's record " + record.id().str() + " is damaged: it names no label", "Restore it from a backup.");
  }
  KappApp app{.name = {record.id().ns, record.id().name},
              .record = record,
              .label = text_at(spec, "labelKey") + "=" + value,
              .record_labels = text_map_at(record.labels(), ""),
              .last = change_from(at(spec, "lastChange"), text_at(spec, "lastChangeName"))};
  if (app.name.name.ends_with(kapp_record_suffix)) {
    app.name.name.resize(app.name.name.size() - kapp_record_suffix.size());
  }
  app.record_labels.erase(std::string(kapp_record_label));
  if (has(spec, "usedGKs")) {
    std::vector<GroupKind>& kinds = app.kinds.emplace();
    for (const Json& each : list_at(spec, "usedGKs")) kinds.push_back({text_at(each, "Group"), text_at(each, "Kind")});
  }
  constexpr std::size_t longest_label = 63;
  const bool by_value =
      record.annotations().contains("kapp.k14s.io/app-changes-use-app-label") || app.name.name.size() > longest_label;
  app.changes_selector = "kapp.k14s.io/is-app-change,";
  app.changes_selector +=
      by_value ? "kapp.k14s.io/app-change-app-label=" + value : "kapp.k14s.io/app-change-app=" + app.name.name;
  return app;
}

}  // namespace

std::optional<KappApp> find_kapp_app(kube::Client& client, const AppName& app) {
  if (!app.selector().empty()) return KappApp{.name = app, .label = app.selector()};
  std::array<std::optional<KappApp>, 2> found;
  const std::array names{fmt::format("{}{}", app.name, kapp_record_suffix), app.name};
  const ApiResource resource = kinds::resource_of(kinds::config_map);
  kube::Batch batch(client);
  for (std::size_t i = 0; i < names.size(); ++i) {
    // A record that the caller may not read is not taken over, so its objects are refused as someone else's.
    batch.send(kube::get(resource, make_id(kinds::config_map, app.ns, names.at(i)), kube::Detail::whole),
               [&, i](kube::Reply reply) {
                 if (reply.error && !reply.error.absent() && !reply.error.is(Reason::denied)) {
                   throw kube::error_from(reply.error, "look for an app of kapp's");
                 }
                 if (!reply.error) {
                   found.at(i) = kapp_app_in(kube::object_from(std::move(reply.body), resource, kube::Detail::whole));
                 }
               });
  }
  batch.wait();
  return found[0] ? found[0] : found[1];
}

std::vector<KappApp> list_kapp_apps(kube::Client& client, const std::string& ns, Diagnostics& warnings) {
  const kube::Listing listing = kube::list_now(client, records_in(ns, std::string(kapp_record_label)));
  if (listing.error) throw kube::error_from(listing.error, "list kapp's apps");
  std::vector<KappApp> apps;
  for (const Object& record : listing.objects) {
    try {
      if (auto app = kapp_app_in(record)) apps.push_back(std::move(*app));
    } catch (const Error& error) {
      warnings.push_back(error.problems().front());
    }
  }
  return apps;
}

std::vector<KappChange> list_kapp_changes(kube::Client& client, const KappApp& app) {
  const kube::Listing listing = kube::list_now(client, records_in(app.name.ns, app.changes_selector));
  if (listing.error) throw kube::error_from(listing.error, "list kapp's changes");
  auto changes = mapped(listing.objects, [](const Object& each) { return change_from(spec_of(each), each.id().name); });
  std::ranges::sort(changes, std::greater(), &KappChange::started);
  return changes;
}

}  // namespace davit::state
