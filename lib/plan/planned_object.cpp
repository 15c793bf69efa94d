#include "plan/planned_object.hpp"

#include "diff/predict.hpp"
#include "kinds/accounts.hpp"
#include "kinds/normalize.hpp"
#include "object/field_managers.hpp"

namespace davit::plan {

std::string_view name_of(Action action, bool done) {
  switch (action) {
    case Action::keep: return "unchanged";
    case Action::create: return done ? "created" : "create";
    case Action::update: return done ? "updated" : "update";
    case Action::adopt: return done ? "adopted" : "adopt";
    case Action::replace: return done ? "replaced" : "replace";
    case Action::take_over: return done ? "taken over" : "take over";
    case Action::remove: return done ? "deleted" : "delete";
    case Action::orphan: return done ? "released" : "release";
    case Action::unknown: return "unknown";
    case Action::await: return done ? "found" : "await";
    case Action::skip: return done ? "skipped" : "skip";
  }
  return {};
}

Json PlannedObject::body(const Object* existing) const {
  if (existing == nullptr) return with_marks(kinds::with_bundles_recorded(object.body(), object), marks);
  // Who owns a field counts as it will be at the write, when the earlier tool's fields have become davit's.
  const Object live = taken_over(*existing);
  Json sent = kinds::body_over(object, live);
  if (!policy.fields.rebases.empty()) {
    // A rule may copy a whole map, with what the server and davit keep in it.
    sent = rebased(std::move(sent), live.body(), policy.fields.rebases);
    kinds::remove_server_fields(sent);
    remove_marks(sent);
    for (const char* key : {"apiVersion", "kind", "metadata.name", "metadata.namespace"}) {
      if (has(object.body(), key)) set_field(sent, field_path(key), at(object.body(), key));
    }
  }
  if (autoscaled && at(sent, "spec").is_object()) {
    // While davit is their only owner, leaving the replicas out would reset them to 1.
    const FieldManagers managers = FieldManagers(live.body()).of_member("spec").of_member("replicas");
    sent["spec"].erase("replicas");
    if (!managers.empty() && managers.other().empty()) sent["spec"]["replicas"] = at(live.body(), "spec.replicas");
  }
  return with_marks(kinds::with_bundles_recorded(std::move(sent), object), marks);
}

Object PlannedObject::taken_over(const Object& existing) const {
  return takeover ? with_fields_taken_over(existing, takeover, kinds::iam_annotations()) : existing;
}

Object PlannedObject::predicted(const Object& existing) const {
  Object before = taken_over(existing);
  if (const Json patch = kinds::patch_before_apply(object, existing); !patch.is_null())
    before.edit([&](Json& patched) { patched.merge_patch(patch); });
  return diff::predict(before, Object(body(&existing)));
}

}  // namespace davit::plan
