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
  return !owners_of(object).empty() && std::ranges::all_of(owners_of(object), [&](const Json& owner) {
    const ApiResource* resource =
        discovery_.preferred(GroupKind{group_of(text_at(owner, "apiVersion")), text_at(owner, "kind")});
    return resource == nullptr || resource->namespaced;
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

std::string reason_to_keep(const std::vector<std::string>& foreign, const Contents& contents) {
  if (!foreign.empty()) return "it holds " + some_of(foreign, 10);
  if (!contents.unseen.empty()) return "it may hold others' objects: cannot list " + some_of(contents.unseen, 3);
  return {};
}

}  // namespace davit::plan
