// The label and annotations by which davit knows its objects. docs/state.md describes them; they are a stored format.
#pragma once

#include "object/object.hpp"

namespace davit {

constexpr std::string_view app_label = "davit/app";

// Digests of the CA bundles in the manifest that was last applied.
constexpr std::string_view ca_bundles_annotation = "davit/ca-bundles";

// The source marks say where a manifest came from. They are part of the manifest, but no diff shows them.
constexpr std::string_view secret_fields_annotation = "davit/secret-fields";
constexpr std::string_view chart_crd_annotation = "davit/chart-crd";
void remove_source_marks(Json& body);

struct Marks {
  std::string app_id;
  std::string owner;  // "namespace/name" of the app, for messages.
  std::string digest;
  bool adopted = false;

  // Controllers copy an object's labels or its annotations to what they make, so one alone proves nothing.
  [[nodiscard]] bool present() const { return !app_id.empty() && !owner.empty(); }
};

Marks marks_of(const Object& object);
std::string digest_of(const Json& manifest);

// Marks without an owner leave it as it is.
Json with_marks(Json body, const Marks& marks);
void remove_marks(Json& body);

// A merge patch that stores the managedFields of `taken`. It drops the digest, so that a run which dies before its
// apply leaves an object that the next one looks at.
Json takeover_patch(const Object& taken);

// A merge patch that takes the marks off `live` and gives up davit's fields, leaving their values.
Json orphan_patch(const Object& live, const std::vector<std::string>& unset_annotations = {});

// A merge patch that gives `live` another owner's name, and changes nothing else.
Json rename_patch(const Object& live, const AppName& owner);

}  // namespace davit
