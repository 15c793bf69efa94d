#include "plan/foreign_objects.hpp"

#include "base/text.hpp"
#include "kinds/builtin.hpp"

namespace davit::plan {
namespace {

const std::vector<Json>& owners_of(const Object& object) { return list_at(object.body(), "metadata.ownerReferences"); }

}  // namespace

bool ForeignObjects::goes_with_plan(const Object& object) const {
  return deleted_uids_.contains(object.uid()) || std::ranges::any_of(owners_of(object), [&](const Json& owner) {
           return deleted_uids_.contains(text_at(owner, "uid"));
         });
}

bool ForeignObjects::is_harmless_in_namespace(const Object& object) const {
  const ObjectId& id = object.id();
  const bool stores_app =
      !app_id_.empty() &&
      is_among(app_id_, {object.label(record_label), object.label(inventory_label), object.label(revision_label)});
  if (stores_app || object.terminating() || kinds::is_cluster_default(object)) return true;
  // Endpoints follow their Service without naming it as their owner.
  if (id.is(kinds::endpoints) && deleted_.contains(make_id(kinds::service, id.ns, id.name))) return true;
  // An owner in the same Namespace is judged in its own right; if it is gone, this is garbage not yet collected.
  // But some owners are never held against a Namespace, and some cannot be seen.
  return !owners_of(object).empty() && std::ranges::all_of(owners_of(object), [&](const Json& owner) {
    const ObjectId owner_id{group_of(text_at(owner, "apiVersion")), text_at(owner, "kind"), id.ns,
                            text_at(owner, "name")};
    const ApiResource* resource = discovery_.preferred(owner_id.group_kind());
    if (resource == nullptr) return !discovery_.unavailable().contains(owner_id.group);
    return resource->namespaced && !kinds::is_transient(*resource) && !kinds::is_cluster_default(Object(owner_id));
  });
}

std::vector<std::string> ForeignObjects::in(const ObjectId& container, const Contents& contents) const {
  const bool is_namespace = container.is(kinds::name_space);
  std::vector<std::string> names;
  for (const Object& object : contents.objects) {
    if (goes_with_plan(object) || (is_namespace && is_harmless_in_namespace(object))) continue;
    names.push_back(object.id().str(is_namespace ? container.name : ""));
  }
  std::ranges::sort(names);
  return names;
}

std::string ForeignObjects::reason_to_keep(const ObjectId& container, const Contents& contents) const {
  if (const std::vector<std::string> foreign = in(container, contents); !foreign.empty())
    return "it holds " + some_of(foreign, 10);
  std::vector<std::string> unseen = contents.unseen;
  for (const std::string& group : discovery_.unavailable()) {
    const auto serves_it = [&](const ObjectId& id) {
      return id.is(kinds::api_service) && id.name.substr(id.name.find('.') + 1) == group;
    };
    // Metrics are not stored, and an API that goes with the plan leaves nothing to find.
    if (container.is(kinds::name_space) && !group.ends_with("metrics.k8s.io") &&
        std::ranges::none_of(deleted_, serves_it))
      unseen.push_back("the resources of " + group);
  }
  return unseen.empty() ? "" : "it may hold others' objects: cannot list " + some_of(unseen, 3);
}

}  // namespace davit::plan
