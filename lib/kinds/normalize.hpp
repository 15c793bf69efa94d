// Where server-side apply would do harm with a manifest as it is written, and what davit sends instead.
#pragma once

#include "object/api_error.hpp"
#include "object/object.hpp"

namespace davit::kinds {

struct Normalized {
  Object manifest;             // As it is to be applied.
  FieldErrors errors;          // What the server would refuse obscurely, or with a secret in its message.
  bool can_be_checked = true;  // The errors are mended in `manifest`, so a dry run would find only others.
};

Normalized normalize(Object manifest);

// Removes what the server, not the author, writes into every object.
void remove_server_fields(Json& body);

// Whether the values under `data`, and copies of them in annotations, must never be shown.
bool holds_secrets(const ObjectId& id);

// The body to apply over `live`. An account's imagePullSecrets are replaced as a whole, so the entries that the
// cluster generated have to be sent again. A CA bundle that someone else has replaced is left out.
Json body_over(const Object& manifest, const Object& live);

// Notes the manifest's CA bundles in the body, so that body_over() can tell when they change.
Json with_bundles_recorded(Json body, const Object& manifest);

// The changes that the server accepts and does not make. `applied` is its dry run of `manifest` over `live`.
FieldErrors ignored_changes(const Object& manifest, const Object& live, const Object& applied);

// Takes the entries that the cluster generated out of an account's body.
void remove_generated_entries(Json& body);

// A merge patch without which the server would refuse to go from `live` to `manifest`; null if none is needed.
Json patch_before_apply(const Object& manifest, const Object& live);

}  // namespace davit::kinds
