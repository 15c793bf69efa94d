#include "migrate/kapp_takeover.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/kapp/output_terms.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"
#include "kube/requests.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"

namespace davit::migrate {
namespace {

kube::Collection records_in(const std::string& ns, std::string selector) {
  return {kinds::resource_of(kinds::config_map), ns, kube::Detail::whole, std::move(selector)};
}

// The objects that have a label, in the whole cluster or, where that is not allowed, in some namespaces.
class LabelSearch {
 public:
  LabelSearch(kube::Client& client, std::string selector, std::set<std::string> namespaces)
      : batch_(client), selector_(std::move(selector)), namespaces_(std::move(namespaces)) {}

  // Without `wanted`, of every kind.
  void run(const Discovery& discovery, const std::optional<std::vector<GroupKind>>& wanted) {
    for (const ApiResource& resource : discovery.all_preferred()) {
      if (wanted ? is_among(GroupKind{resource.group, resource.kind}, *wanted)
                 : resource.stored && resource.kind != kinds::event.kind) {
        look(resource, "");
      }
    }
    for (const GroupKind& kind : wanted.value_or(std::vector<GroupKind>{})) {
      if (discovery.unavailable().contains(kind.group)) unseen.insert(kind.kind);
    }
    batch_.wait();
  }

  Objects found;
  std::set<std::string> unseen;

 private:
  void look(const ApiResource& resource, const std::string& ns) {
    kube::list(batch_.client(), {resource, ns, kube::Detail::metadata, selector_},
               batch_.expect([this, resource, ns](const kube::Listing& listing) {
                 if (kube::is_fatal(listing.error) || listing.error.is(Reason::invalid)) {
                   throw kube::error_from(listing.error, "search by label");
                 }
                 found.insert(found.end(), listing.objects.begin(), listing.objects.end());
                 if (listing.error.is(Reason::denied) && ns.empty() && resource.namespaced) {
                   for (const std::string& each : namespaces_) look(resource, each);
                 } else if (listing.error && !listing.error.absent()) {
                   unseen.insert(resource.plural);
                 }
               }));
  }

  kube::Batch batch_;
  std::string selector_;
  std::set<std::string> namespaces_;
};

std::set<std::string> namespaces_of(const plan::DesiredState& want, const plan::ClusterState& cluster,
                                    std::vector<std::string> more) {
  more.insert(more.end(), {want.options.app.ns, want.options.usual_ns()});
  for (const Object& manifest : want.manifests) more.push_back(manifest.id().ns);
  for (const auto& [id, entry] : cluster.inventory) more.push_back(id.ns);
  std::erase_if(more, std::not_fn(is_dns_label));
  return {more.begin(), more.end()};
}

void inherit(plan::ClusterState& cluster, const ObjectId& id, bool is_record = false) {
  cluster.inventory.try_emplace(id);
  cluster.previous_owners[id] = {"kapp", is_record};
}

bool is_owned_for_deletion(const Object& object) {
  return compat::kapp_annotation(object, "owned-for-deletion") != nullptr;
}

}  // namespace

std::optional<state::KappApp> find_kapp_app(kube::Client& client, const AppName& app) {
  if (!app.selector().empty()) return state::KappApp{.name = app, .label = app.selector()};
  std::array<std::optional<state::KappApp>, 2> found;
  const std::array names{fmt::format("{}{}", app.name, state::kapp_record_suffix), app.name};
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
                   found.at(i) =
                       state::kapp_app_in(kube::object_from(std::move(reply.body), resource, kube::Detail::whole));
                 }
               });
  }
  batch.wait();
  return found[0] ? found[0] : found[1];
}

std::vector<state::KappApp> list_kapp_apps(kube::Client& client, const std::string& ns, Diagnostics& warnings) {
  const kube::Listing listing = kube::list_now(client, records_in(ns, std::string(state::kapp_record_label)));
  if (listing.error) throw kube::error_from(listing.error, "list kapp's apps");
  std::vector<state::KappApp> apps;
  for (const Object& record : listing.objects) {
    try {
      if (auto app = state::kapp_app_in(record)) apps.push_back(std::move(*app));
    } catch (const Error& error) {
      warnings.push_back(error.problems().front());
    }
  }
  return apps;
}

std::vector<state::KappChange> list_kapp_changes(kube::Client& client, const state::KappApp& app) {
  const kube::Listing listing = kube::list_now(client, records_in(app.name.ns, app.changes_selector));
  if (listing.error) throw kube::error_from(listing.error, "list kapp's changes");
  std::vector<state::KappChange> changes;
  std::ranges::transform(listing.objects, std::back_inserter(changes), state::kapp_change_in);
  std::ranges::sort(changes, std::greater(), &state::KappChange::started);
  return changes;
}

void inherit_from_kapp(kube::Client& client, const state::KappApp& app, bool all_kinds, plan::DesiredState& want,
                       plan::ClusterState& cluster) {
  LabelSearch search(client, app.label, namespaces_of(want, cluster, app.last.namespaces));
  search.run(cluster.discovery, all_kinds ? std::nullopt : app.kinds);
  for (const Object& object : search.found) {
    if (is_written_by_kapp(object)) inherit(cluster, object.id());
    if (!app.name.has_record() && marks_of(object).present() && object.label(app_label) == cluster.app_id) {
      cluster.inventory.try_emplace(object.id());
    }
  }
  if (!search.unseen.empty()) {
    // Without a list of the app's kinds, most of those that a user may not list are none of its concern.
    const bool matters = app.kinds && !all_kinds && want.options.goal != plan::Goal::deploy;
    (matters ? want.problems : want.warnings)
        .push_back(
            {.message = fmt::format("cannot list {}, among which there may be objects labelled {}",
                                    some_of({search.unseen.begin(), search.unseen.end()}), app.label),
             .hint = app.name.has_record() ? "kapp's record stays until someone who may list them runs this." : ""});
  }
  if (!app.name.has_record() || !search.unseen.empty()) return;
  if (ids_of(want.manifests).contains(app.record.id())) {
    want.problems.push_back({.message = app.record.id().str() + " is in the manifests, but is kapp's record of the app",
                             .hint = "Deploy once without it."});
    return;
  }
  const kube::Listing changes = kube::list_now(client, records_in(app.name.ns, app.changes_selector));
  if (changes.error) {
    want.warnings.push_back(
        {.message = "cannot list kapp's records of changes, so they stay: " + changes.error.message});
  }
  for (const Object& change : changes.objects) inherit(cluster, change.id(), true);
  inherit(cluster, app.record.id(), true);
}

void inherit_owned_for_deletion(kube::Client& client, plan::DesiredState& want, plan::ClusterState& cluster) {
  Objects candidates;
  for (const auto& [id, live] : cluster.live) {
    const auto marks_claims = [](const Json& claim) { return is_owned_for_deletion(Object(claim)); };
    if (!cluster.inventory.contains(id) ||
        std::ranges::none_of(list_at(live.body(), "spec.volumeClaimTemplates"), marks_claims)) {
      continue;
    }
    const kube::Listing claims = kube::list_now(client, {kinds::resource_of(kinds::claim), id.ns});
    if (claims.error) want.problems.push_back(live.problem("cannot list its claims: " + claims.error.message));
    for (const Object& claim : claims.objects) {
      if (kinds::leaves_claim(live, claim) && !marks_of(claim).present()) candidates.push_back(claim);
    }
  }
  if (!want.settings.kapp_label.empty()) {
    LabelSearch search(client, want.settings.kapp_label, namespaces_of(want, cluster, {}));
    search.run(cluster.discovery, std::nullopt);
    // What has an owner goes with it, and what an app has marked is that app's to delete.
    std::ranges::copy_if(search.found, std::back_inserter(candidates), [](const Object& each) {
      return !has(each.body(), "metadata.ownerReferences") && !marks_of(each).present();
    });
  }
  for (const Object& object : candidates) {
    if (is_owned_for_deletion(object)) inherit(cluster, object.id());
  }
}

}  // namespace davit::migrate
