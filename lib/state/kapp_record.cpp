#include "state/kapp_record.hpp"

#include "base/time.hpp"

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

}  // namespace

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

KappChange kapp_change_in(const Object& record) { return change_from(spec_of(record), record.id().name); }

}  // namespace davit::state
