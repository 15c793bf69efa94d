// A StatefulSet's claim templates, and the claims that are made from them.
#pragma once

#include "object/object.hpp"

namespace davit::kinds {

// The size that a claim, or a claim template, asks for.
inline const Json& requested_size(const Json& body) { return at(body, "spec.resources.requests.storage"); }

// Null if the set has no claim template of that name.
const Json& claim_template(const Object& set, const std::string& name);

// Whether the volume has been found unable to grow to what the claim asks for now.
bool asks_for_too_much(const Object& existing);
// What a claim cannot go below.
const Json& kept_size(const Object& existing);

// Whether the set uses the claim for this template, or has made it for an ordinal that it had before.
bool is_claim_of(const Object& set, const Json& its_template, const Object& existing);

// `set`, whose claim templates have the sizes, labels and annotations of their namesakes in `source`. These are the
// parts of a template that an existing claim can follow.
Object with_claim_values(Object set, const Object& source);
bool differ_in_claim_values(const Object& set, const Object& other);

// The merge patch by which an existing claim follows its template from `before` to `after`. It never lowers the size
// below `kept_size`, and is null if nothing is to change.
Json claim_patch(const Object& existing, const Object& set, const Json& before, const Json& after);

}  // namespace davit::kinds
