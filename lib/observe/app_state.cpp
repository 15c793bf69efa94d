#include "observe/app_state.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kube/discovery.hpp"
#include "kube/multi_namespace_list.hpp"
#include "object/marks.hpp"
#include "plan/foreign_objects.hpp"
#include "state/record_store.hpp"

namespace davit::observe {
namespace {

void take_record(kube::Client& client, const AppName& app, kube::Reply head, AppState& app_state) {
  if (head.error.is(Reason::denied)) {
    app_state.record_denied = head.error;
  } else {
    app_state.record = state::record_from(client, app, std::move(head));
  }
}

}  // namespace

AppState load_app_state(kube::Client& client, const AppName& app, const std::string& previous, const Discovery* known) {
  AppState app_state{known != nullptr ? *known : Discovery()};
  kube::Reply head{.error = {Reason::not_found}};
  kube::Batch batch(client);
  if (known == nullptr) kube::discover(batch, app_state.discovery);
  if (app.has_record()) batch.send(state::head_request(app), [&](kube::Reply reply) { head = std::move(reply); });
  batch.wait();
  take_record(client, app, std::move(head), app_state);
  for (const AppName& each : {app, AppName{app.ns, previous}}) {
    if (each.name.empty() || app_state.kapp || app_state.record_denied) continue;
    if (!app_state.record && each.name != app.name) {
      take_record(client, each, client.call(state::head_request(each)), app_state);
    }
    if (app_state.record && app_state.record->settings.kapp_label.empty()) continue;
    app_state.kapp = state::find_kapp_app(client, each);
    // kapp may since have made another app of this name.
    if (app_state.kapp && app_state.record && app_state.kapp->label != app_state.record->settings.kapp_label) {
      app_state.kapp.reset();
    }
  }
  return app_state;
}

std::string suggest_app(kube::Client& client, const AppName& app) {
  const kube::Collection heads{.resource = kinds::resource_of(kinds::config_map),
                               .label_selector = std::string(plan::record_label)};
  kube::MultiListing records;
  kube::Batch batch(client);
  kube::list_across(client, {heads, {app.ns}, true},
                    batch.expect([&](kube::MultiListing listing) { records = std::move(listing); }));
  batch.wait();
  std::vector<std::string> neighbours;
  std::string elsewhere;
  for (const Object& record : records.objects) {
    const std::string name = record.id().name.substr(record.id().name.find('.') + 1);
    if (record.id().ns == app.ns) neighbours.push_back(name);
    if (name == app.name) elsewhere = record.id().ns;
  }
  return did_you_mean(app.name, neighbours, elsewhere.empty() ? "" : fmt::format("Did you mean -n {}?", elsewhere));
}

void require_app(kube::Client& client, const AppState& app_state, const AppName& app) {
  if (app_state.record_denied) throw kube::error_from(app_state.record_denied, "read the app's record");
  if (app_state.record || app_state.kapp) return;
  const std::string hint = suggest_app(client, app);
  throw NoSuchApp(fmt::format("there is no app {} in the namespace {}", app.name, app.ns),
                  hint.empty() ? "See: davit list -A" : hint);
}

const state::Record& existing_record(kube::Client& client, const AppState& app_state, const AppName& app) {
  require_app(client, app_state, app);
  if (app_state.record) return *app_state.record;
  if (!app.has_record()) throw Error("an app that is only a label has no record, and so no history or name");
  throw Error(fmt::format("the app {} is still kapp's", app.name),
              "davit deploy takes it over; with --prev-app, under another name.");
}

AppState load_again(kube::Client& client, const plan::Options& options, const AppState& earlier) {
  AppState now = load_app_state(client, options.app, options.kapp.previous_app);
  now.dead_lock = earlier.dead_lock;
  if (now.record && earlier.record && now.record->revisions == earlier.record->revisions)
    now.last_input = earlier.last_input;
  return now;
}

plan::Settings settings_of(const AppState& app_state) {
  if (app_state.record) return app_state.record->settings;
  if (app_state.kapp) return {.record_labels = app_state.kapp->record_labels, .kapp_label = app_state.kapp->label};
  return {};
}

plan::ClusterState cluster_state_of(const AppState& app_state, const AppName& app) {
  if (const auto& record = app_state.record) {
    const std::vector<state::Revision>& all = record->revisions;
    return {
        .discovery = app_state.discovery,
        .app_id = record->id,
        .record = {.exists = true,
                   .app_name = record->app.name,
                   .ever_succeeded = std::ranges::count(all, plan::outcome_succeeded, &state::Revision::outcome) > 0,
                   .last_succeeded = has_succeeded(*record),
                   .settings = record->settings,
                   .revisions = all},
        .inventory = record->inventory};
  }
  constexpr std::size_t id_digits = 16;
  std::string id = app.selector().empty() ? random_hex(id_digits) : sha256_hex(app.selector()).substr(0, id_digits);
  // davit's own label finds what an app has left behind.
  if (const std::vector<std::string> label = split(app.selector(), '='); label.size() == 2 && label[0] == app_label)
    id = label[1];
  return {.discovery = app_state.discovery,
          .app_id = std::move(id),
          .record = {.error = app_state.record_denied, .settings = settings_of(app_state)}};
}

std::optional<state::Record> read_record(kube::Client& client, const AppName& app) {
  return state::record_from(client, app, client.call(state::head_request(app)));
}

bool lives_in_default(kube::Client& client, const AppName& app, const std::string& ns) {
  const auto inventory_in = [&](const std::string& record_ns) -> std::optional<plan::Inventory> {
    AppState found;
    take_record(client, {record_ns, app.name}, client.call(state::head_request({record_ns, app.name})), found);
    return found.record ? std::optional(found.record->inventory) : std::nullopt;
  };
  if (app.ns.empty()) return !inventory_in(ns) && inventory_in("default");
  const plan::Inventory inventory = inventory_in(app.ns).value_or(plan::Inventory{});
  const auto has_objects_in = [&](const std::string& place) {
    return std::ranges::any_of(inventory, [&](const auto& entry) { return entry.first.ns == place; });
  };
  return has_objects_in("default") && !has_objects_in(ns);
}

}  // namespace davit::observe
