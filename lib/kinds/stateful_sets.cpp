#include "kinds/stateful_sets.hpp"

#include "base/text.hpp"
#include "kinds/names.hpp"
#include "object/field_path.hpp"
#include "object/quantity.hpp"

namespace davit::kinds {

const Json& claim_template(const Object& set, const std::string& name) {
  for (const Json& each : list_at(set.body(), "spec.volumeClaimTemplates")) {
    if (text_at(each, "metadata.name") == name) return each;
  }
  return null_json;
}

bool asks_for_too_much(const Object& existing) {
  const Json& body = existing.body();
  return text_at(body, "status.allocatedResourceStatuses.storage").ends_with("Infeasible") &&
         !is_less(requested_size(body), at(body, "status.allocatedResources.storage"));
}

const Json& kept_size(const Object& existing) {
  return asks_for_too_much(existing) ? at(existing.body(), "status.capacity.storage") : requested_size(existing.body());
}

bool is_claim_of(const Object& set, const Json& its_template, const Object& existing) {
  const ObjectId& id = existing.id();
  const std::string stem = text_at(its_template, "metadata.name") + "-" + set.id().name + "-";
  if (!id.is(claim) || id.ns != set.id().ns || !id.name.starts_with(stem)) return false;
  const auto ordinal = parse_integer(id.name.substr(stem.size()));
  if (!ordinal) return false;
  const std::int64_t index = *ordinal - int_at(set.body(), "spec.ordinals.start");
  // The controller gives the claims that it makes the selector's labels.
  return (index >= 0 && index < int_at(set.body(), "spec.replicas", 1)) ||
         std::ranges::includes(text_map_at(existing.body(), "metadata.labels"),
                               text_map_at(set.body(), "spec.selector.matchLabels"));
}

Object with_claim_values(Object set, const Object& source) {
  if (list_at(set.body(), "spec.volumeClaimTemplates").empty()) return set;
  set.edit([&](Json& body) {
    for (Json& each : body["spec"]["volumeClaimTemplates"]) {
      const Json& other = claim_template(source, text_at(each, "metadata.name"));
      if (other.is_null()) continue;
      for (const char* path : {"metadata.labels", "metadata.annotations", "spec.resources.requests.storage"}) {
        const Json& value = at(other, path);
        value.empty() ? erase_field(each, field_path(path)) : set_field(each, field_path(path), value);
      }
    }
  });
  return set;
}

bool differ_in_claim_values(const Object& set, const Object& other) {
  return std::ranges::any_of(list_at(set.body(), "spec.volumeClaimTemplates"), [&](const Json& own) {
    const Json& theirs = claim_template(other, text_at(own, "metadata.name"));
    return !theirs.is_null() &&
           (quantity_of(requested_size(own)) != quantity_of(requested_size(theirs)) ||
            text_map_at(own, "metadata.labels") != text_map_at(theirs, "metadata.labels") ||
            text_map_at(own, "metadata.annotations") != text_map_at(theirs, "metadata.annotations"));
  });
}

Json claim_patch(const Object& existing, const Object& set, const Json& before, const Json& after) {
  Json patch;
  for (const std::string map : {"labels", "annotations"}) {
    const Json& old = at(before, "metadata." + map);
    const Json& next = at(after, "metadata." + map);
    for (const std::string& key : keys_of_either(old, next)) {
      const Json& now = member(at(existing.body(), "metadata." + map), key);
      const Json& wanted = member(next, key);
      // The controller writes the selector's labels over the template's.
      const bool is_of_selector = map == "labels" && at(set.body(), "spec.selector.matchLabels").contains(key);
      const bool is_someone_elses = wanted.is_null() && now != member(old, key);
      if (wanted != member(old, key) && wanted != now && !is_of_selector && !is_someone_elses)
        patch["metadata"][map][key] = wanted;
    }
  }
  const Json& size = requested_size(after);
  if ((is_less(requested_size(before), size) || asks_for_too_much(existing)) && is_less(kept_size(existing), size))
    patch["spec"]["resources"]["requests"]["storage"] = size;
  return patch;
}

}  // namespace davit::kinds
