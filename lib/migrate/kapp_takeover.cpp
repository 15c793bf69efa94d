#include "migrate/kapp_takeover.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/kapp/annotations.hpp"
#include "kinds/builtin.hpp"
#include "kinds/workloads.hpp"
#include "kube/multi_namespace_list.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"

namespace davit::migrate {
namespace {

struct Labelled {
  Objects found;
  std::set<std::string> unseen;  // The resources that could not be listed.
};

// In the whole cluster or, where that is not allowed, in `namespaces`. Without `wanted`, of every kind.
Labelled search_by_label(kube::Client& client, const std::string& selector, const std::set<std::string>& namespaces,
                         const Discovery& discovery, const std::optional<std::vector<GroupKind>>& wanted) {
  Labelled all;
  kube::Batch batch(client);
  for (const ApiResource& resource : discovery.all_preferred()) {
    if (wanted ? !is_among(GroupKind{resource.group, resource.kind}, *wanted)
               : !resource.stored || resource.kind == kinds::event.kind)
      continue;
    const auto take = [&all, resource](kube::MultiListing listing) {
      const ApiError& error = listing.cluster_wide;
      if (kube::is_fatal(error) || error.is(Reason::invalid)) throw kube::error_from(error, "search by label");
      append(all.found, std::move(listing.objects));
      if (!listing.unlisted.empty() || (error && !error.is(Reason::denied))) all.unseen.insert(resource.plural);
    };
    kube::list_across(client, {{resource, "", kube::Detail::metadata, selector}, namespaces, true}, batch.expect(take));
  }
  for (const GroupKind& kind : wanted.value_or(std::vector<GroupKind>{})) {
    if (discovery.unavailable().contains(kind.group)) all.unseen.insert(kind.kind);
  }
  batch.wait();
  return all;
}

std::set<std::string> namespaces_of(const plan::DesiredState& want, const plan::ClusterState& cluster,
                                    std::vector<std::string> more) {
  more.insert(more.end(), {want.options.app.ns, want.options.usual_ns()});
  for (const plan::Desired& each : want.objects) more.push_back(each.manifest.id().ns);
  for (const auto& [id, entry] : cluster.inventory) more.push_back(id.ns);
  std::erase_if(more, std::not_fn(is_dns_label));
  return {more.begin(), more.end()};
}

void add_from_kapp(plan::ClusterState& cluster, const ObjectId& id, bool is_record = false) {
  cluster.inventory.try_emplace(id);
  cluster.previous_owners[id] = {"kapp", is_record};
}

bool is_owned_for_deletion(const Object& object) {
  return compat::kapp_annotation(object, "owned-for-deletion") != nullptr;
}

}  // namespace

void add_kapp_objects(kube::Client& client, const state::KappApp& app, plan::DesiredState& want,
                      plan::ClusterState& cluster) {
  const bool all_kinds = want.options.kapp.search_all_kinds;
  const Labelled search = search_by_label(client, app.label, namespaces_of(want, cluster, app.last.namespaces),
                                          cluster.discovery, all_kinds ? std::nullopt : app.kinds);
  for (const Object& object : search.found) {
    if (is_written_by_kapp(object)) add_from_kapp(cluster, object.id());
    if (!app.name.has_record() && marks_of(object).present() && object.label(app_label) == cluster.app_id) {
      cluster.inventory.try_emplace(object.id());
    }
  }
  if (!search.unseen.empty()) {
    // Without a list of the app's kinds, most of those that a user may not list are none of its concern.
    const bool matters = app.kinds && !all_kinds && want.options.goal != plan::Goal::deploy;
    want.findings.add(
        matters ? plan::Severity::error : plan::Severity::warning, plan::Code::unreadable,
        {.message = fmt::format("cannot list {}, among which there may be objects labelled {}",
                                some_of({search.unseen.begin(), search.unseen.end()}), app.label),
         .hint = app.name.has_record() ? "kapp's record stays until someone who may list them runs this." : ""});
  }
  if (!app.name.has_record() || !search.unseen.empty()) return;
  if (ids_of(want.manifests()).contains(app.record.id())) {
    want.findings.error(plan::Code::previous_owner,
                        {.message = app.record.id().str() + " is in the manifests, but is kapp's record of the app",
                         .hint = "Deploy once without it."});
    return;
  }
  const kube::Listing changes = kube::list_now(
      client,
      {.resource = kinds::resource_of(kinds::config_map), .ns = app.name.ns, .label_selector = app.changes_selector});
  if (changes.error) {
    want.findings.warn(plan::Code::unreadable,
                       {.message = "cannot list kapp's records of changes, so they stay: " + changes.error.message});
  }
  for (const Object& change : changes.objects) add_from_kapp(cluster, change.id(), true);
  add_from_kapp(cluster, app.record.id(), true);
}

void add_owned_for_deletion(kube::Client& client, plan::DesiredState& want, plan::ClusterState& cluster) {
  Objects candidates;
  for (const auto& [id, live] : cluster.live) {
    const auto marks_claims = [](const Json& claim) { return is_owned_for_deletion(Object(claim)); };
    if (!cluster.inventory.contains(id) ||
        std::ranges::none_of(list_at(live.body(), "spec.volumeClaimTemplates"), marks_claims)) {
      continue;
    }
    const kube::Listing claims = kube::list_now(client, {kinds::resource_of(kinds::claim), id.ns});
    if (claims.error)
      want.findings.error(plan::Code::unreadable, live, "cannot list its claims: " + claims.error.message);
    for (const Object& claim : claims.objects) {
      if (kinds::leaves_claim(live, claim) && !marks_of(claim).present()) candidates.push_back(claim);
    }
  }
  if (!want.settings.kapp_label.empty()) {
    const Labelled search =
        search_by_label(client, want.settings.kapp_label, namespaces_of(want, cluster, {}), cluster.discovery, {});
    // What has an owner goes with it, and what an app has marked is that app's to delete.
    std::ranges::copy_if(search.found, std::back_inserter(candidates), [](const Object& each) {
      return !has(each.body(), "metadata.ownerReferences") && !marks_of(each).present();
    });
  }
  for (const Object& object : candidates)
    if (is_owned_for_deletion(object)) add_from_kapp(cluster, object.id());
}

}  // namespace davit::migrate
