#include "observe/app_state.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kube/discovery.hpp"
#include "kube/requests.hpp"
#include "migrate/kapp_takeover.hpp"
#include "migrate/previous_owner.hpp"
#include "observe/reads.hpp"
#include "plan/foreign_objects.hpp"
#include "state/record_store.hpp"

namespace davit::observe {
namespace {

void read_record(kube::Client& client, const AppName& app, kube::Reply head, Situation& situation) {
  if (head.refusal.is(Cause::denied)) {
    situation.record_denied = head.refusal;
  } else {
    situation.record = state::record_from(client, app, std::move(head));
  }
}

}  // namespace

Situation survey(kube::Client& client, const AppName& app, const std::string& previous) {
  Situation situation;
  kube::Reply head{.refusal = {Cause::not_found}};
  kube::Batch batch(client);
  kube::discover(batch, situation.catalog);
  if (app.has_record()) batch.send(state::head_request(app), [&](kube::Reply reply) { head = std::move(reply); });
  batch.wait();
  read_record(client, app, std::move(head), situation);
  for (const AppName& each : {app, AppName{app.ns, previous}}) {
    if (each.name.empty() || situation.kapp || situation.record_denied) continue;
    if (!situation.record && each.name != app.name) {
      read_record(client, each, client.call(state::head_request(each)), situation);
    }
    if (situation.record && situation.record->settings.kapp_label.empty()) continue;
    situation.kapp = migrate::find_kapp_app(client, each);
    // kapp may since have made another app of this name.
    if (situation.kapp && situation.record && situation.kapp->label != situation.record->settings.kapp_label) {
      situation.kapp.reset();
    }
  }
  return situation;
}

std::string suggest_app(kube::Client& client, const AppName& app) {
  const Resource config_maps = kinds::resource_of(kinds::config_map);
  kube::Listing records =
      kube::list_now(client, {.resource = config_maps, .label_selector = std::string(plan::record_label)});
  if (records.refusal) {
    records = kube::list_now(
        client, {.resource = config_maps, .ns = app.ns, .label_selector = std::string(plan::record_label)});
  }
  std::vector<std::string> neighbours;
  std::string elsewhere;
  for (const Object& record : records.objects) {
    const std::string name = record.id().name.substr(record.id().name.find('.') + 1);
    if (record.id().ns == app.ns) neighbours.push_back(name);
    if (name == app.name) elsewhere = record.id().ns;
  }
  if (const std::string meant = nearest(app.name, neighbours); !meant.empty()) {
    return fmt::format("Did you mean {}?", meant);
  }
  return elsewhere.empty() ? "" : fmt::format("Did you mean -n {}?", elsewhere);
}

void require_app(kube::Client& client, const Situation& situation, const AppName& app) {
  if (situation.record_denied) throw kube::error_from(situation.record_denied, "read the app's record");
  if (situation.record || situation.kapp) return;
  const std::string hint = suggest_app(client, app);
  throw Error(fmt::format("there is no app {} in the namespace {}", app.name, app.ns),
              hint.empty() ? "See: davit list -A" : hint);
}

const state::Record& existing_record(kube::Client& client, const Situation& situation, const AppName& app) {
  require_app(client, situation, app);
  if (situation.record) return *situation.record;
  if (!app.has_record()) throw Error("an app that is only a label has no record, and so no history or name");
  throw Error(fmt::format("the app {} is still kapp's", app.name),
              "davit deploy takes it over; with --prev-app, under another name.");
}

plan::Settings settings_of(const Situation& situation) {
  if (situation.record) return situation.record->settings;
  if (situation.kapp) return {.record_labels = situation.kapp->record_labels, .kapp_label = situation.kapp->label};
  return {};
}

plan::Snapshot snapshot_of(const Situation& situation, const AppName& app) {
  if (situation.record) {
    return {.catalog = situation.catalog,
            .app_id = situation.record->id,
            .has_record = true,
            .inventory = situation.record->inventory};
  }
  constexpr std::size_t id_digits = 16;
  return {.catalog = situation.catalog,
          .app_id = app.selector().empty() ? random_hex(id_digits) : sha256_hex(app.selector()).substr(0, id_digits)};
}

plan::Snapshot observe_app(kube::Client& client, const Situation& situation, const AppName& app, bool whole,
                           Diagnostics& warnings) {
  require_app(client, situation, app);
  plan::Snapshot snapshot = snapshot_of(situation, app);
  plan::Intent intent{.options = {.app = app}, .settings = settings_of(situation)};
  if (situation.kapp) migrate::inherit_from_kapp(client, *situation.kapp, false, intent, snapshot);
  std::erase_if(snapshot.inventory, [&](const auto& entry) {
    return snapshot.inherited.contains(entry.first) && snapshot.inherited.at(entry.first).is_record;
  });
  std::vector<plan::Lookup> lookups = plan::first_lookups({}, snapshot);
  for (plan::Lookup& lookup : lookups) lookup.whole = lookup.whole || whole;
  look_up(client, lookups, snapshot);
  migrate::note_heritage(intent, {}, snapshot);
  std::ranges::move(intent.warnings, std::back_inserter(warnings));
  return snapshot;
}

}  // namespace davit::observe
