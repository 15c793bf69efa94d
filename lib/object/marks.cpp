#include "object/marks.hpp"

#include "base/bytes.hpp"
#include "object/field_managers.hpp"

namespace davit {
namespace {

constexpr std::string_view owner_annotation = "davit/owner";
constexpr std::string_view digest_annotation = "davit/digest";
constexpr std::string_view adopted_annotation = "davit/adopted";

void erase_keys(Json& metadata, std::string_view map, std::initializer_list<std::string_view> keys) {
  const auto found = metadata.find(map);
  if (found == metadata.end()) return;
  if (found->is_object())
    for (const std::string_view key : keys) found->erase(key);
  if (found->empty()) metadata.erase(found);
}

}  // namespace

Marks marks_of(const Object& object) {
  return {.app_id = object.label(app_label),
          .owner = object.annotation(owner_annotation),
          .digest = object.annotation(digest_annotation),
          .adopted = object.annotation(adopted_annotation) == "true"};
}

std::string digest_of(const Json& manifest) { return sha256_hex(to_json(manifest)).substr(0, 32); }

Json with_marks(Json body, const Marks& marks) {
  if (marks.owner.empty()) return body;
  Json& metadata = body["metadata"];
  metadata["labels"][app_label] = marks.app_id;
  metadata["annotations"][owner_annotation] = marks.owner;
  metadata["annotations"][digest_annotation] = marks.digest;
  if (marks.adopted) metadata["annotations"][adopted_annotation] = "true";
  return body;
}

void remove_marks(Json& body) {
  if (!at(body, "metadata").is_object()) return;
  erase_keys(body["metadata"], "labels", {app_label});
  erase_keys(body["metadata"], "annotations",
             {owner_annotation, digest_annotation, adopted_annotation, ca_bundles_annotation});
}

void remove_source_marks(Json& body) {
  if (at(body, "metadata").is_object())
    erase_keys(body["metadata"], "annotations", {secret_fields_annotation, chart_crd_annotation});
}

Json takeover_patch(const Object& taken) {
  Json patch;
  for (const char* key : {"resourceVersion", "managedFields"}) {
    patch["metadata"][key] = member(at(taken.body(), "metadata"), key);
  }
  patch["metadata"]["annotations"][digest_annotation] = nullptr;
  return patch;
}

Json orphan_patch(const Object& live, const std::vector<std::string>& unset_annotations) {
  Json patch;
  Json& metadata = patch["metadata"];
  metadata["resourceVersion"] = live.resource_version();
  metadata["managedFields"] = managed_fields_of_others(live.body());
  metadata["labels"][app_label] = nullptr;
  for (const auto key : {owner_annotation, digest_annotation, adopted_annotation, ca_bundles_annotation}) {
    metadata["annotations"][key] = nullptr;
  }
  for (const std::string& key : unset_annotations) metadata["annotations"][key] = nullptr;
  return patch;
}

Json rename_patch(const Object& live, const AppName& owner) {
  Json patch;
  patch["metadata"]["uid"] = live.uid();
  patch["metadata"]["annotations"][owner_annotation] = owner.str();
  return patch;
}

}  // namespace davit
