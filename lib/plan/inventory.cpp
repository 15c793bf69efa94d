#include "plan/inventory.hpp"

#include <fmt/core.h>

#include "kinds/builtin.hpp"
#include "kinds/normalize.hpp"
#include "kinds/secrets.hpp"
#include "object/selector.hpp"
#include "plan/planned_object.hpp"

namespace davit::plan {
namespace {

// Other kinds have none, or one that does not follow every field.
bool has_generation(const ObjectId& id) {
  return kinds::is_custom(id) || is_among(id.group, {"apps", "batch", "policy"}) || id.is(kinds::crd) ||
         id.is(kinds::ingress) || id.is(kinds::network_policy) || kinds::is_webhook_configuration(id);
}

// Whoever may read the inventory could test guesses against a digest.
bool is_secret(const PlannedObject& planned) {
  return kinds::holds_secrets(planned.id()) || !planned.policy.fields.masked.empty() ||
         kinds::has_secret_fields(planned.object);
}

bool has_metadata_of(const Object& live, const Object& manifest) {
  bool has_all = true;
  for_each_member(manifest.body(), "metadata", [&](const std::string& key, const Json& wanted) {
    const Json& found = member(at(live.body(), "metadata"), key);
    const auto is_listed = [&](const Json& item) { return is_among(item, list_at(found, "")); };
    if (wanted.is_array()) {
      has_all = has_all && std::ranges::all_of(list_at(wanted, ""), is_listed);
    } else {
      has_all = has_all && (wanted.is_object() ? has_labels(found, wanted) : found == wanted);
    }
  });
  return has_all;
}

// A generation stays the same while a controller reports, but says nothing of the metadata. Of that, any label counts,
// since admission selects by them.
std::string version_to_record(const PlannedObject& planned, const Object& live) {
  const std::int64_t generation = int_at(live.body(), "metadata.generation");
  const bool suffices =
      generation > 0 && has_generation(live.id()) && !is_secret(planned) && has_metadata_of(live, planned.object);
  if (suffices) return fmt::format("g{}.{}{}", generation, digest_of(live.labels()).substr(0, 8), planned.rules_digest);
  return live.resource_version().empty() ? "" : live.resource_version() + planned.rules_digest;
}

}  // namespace

InventoryEntry entry_for(const PlannedObject& planned, const Object& current) {
  // The manifest's replicas count again as soon as the autoscaler goes, which no version would show.
  const bool lasts = !planned.autoscaled || !has(planned.object.body(), "spec.replicas");
  return {.adopted = marks_of(current).adopted,
          .uid = current.uid(),
          .digest = is_secret(planned) ? "" : planned.marks.digest,
          .version = lasts ? version_to_record(planned, current) : ""};
}

bool is_as_recorded(const PlannedObject& planned, const Object& live, const InventoryEntry& entry) {
  return !planned.manifest_changed && planned.is_marked(live) && entry.uid == live.uid() && !entry.version.empty() &&
         entry.version == version_to_record(planned, live);
}

bool same_members(const Inventory& a, const Inventory& b) {
  return std::ranges::equal(
      a, b, [](const auto& x, const auto& y) { return x.first == y.first && x.second.finished == y.second.finished; });
}

}  // namespace davit::plan
