// The fields in which two versions of an object differ, as a person would want to read them.
#pragma once

#include "object/field_rules.hpp"
#include "object/object.hpp"

namespace davit::diff {

struct Change {
  std::string path;                    // Such as spec.containers[name=web].image
  std::shared_ptr<const Json> before;  // None when the field is added.
  std::shared_ptr<const Json> after;   // None when the field is removed.
  std::string taken_from;              // The field's present manager, if it is not davit.
};

bool operator==(const Change& a, const Change& b);
// `path`, `before` and `after`. A side that the change lacks is null.
Json change_json(const Change& change);

// The changes from `live` to `applied`, which is what the server makes of `manifest`. Left out are the server's
// bookkeeping and defaults, davit's marks, and amounts that a controller only spelled differently. Secret values
// never leave this function.
std::vector<Change> changes(const Object& live, const Object& applied, const Object& manifest,
                            const FieldRules& rules = {});

// Whether the value stands in for a secret one.
bool is_mask(const Json& value);
// Whether either side of the change holds a mask, at any depth.
bool has_mask(const Change& change);

inline bool is_in_pod_template(const Change& change) { return change.path.starts_with("spec.template."); }

// The image that a change sets, be it in a container that it adds. Empty for any other change.
std::string image_after(const Change& change);

// The keys of the account's links to a cloud provider's IAM that none of `changes` touches.
std::vector<std::string> unchanged_iam_annotations(const Object& account, const std::vector<Change>& changes);

// The body of an object, fit to be shown.
Json shown(const Object& object, const FieldRules& rules = {});

// The same, with a sign by which davit refuses it as input if something in it is masked.
Json shown_as_manifest(const Object& object, const FieldRules& rules);
// The same, with its status and the server's bookkeeping.
Json shown_whole(const Object& object);

// Tells two states of an object apart, where they differ in more than status and bookkeeping.
std::string fingerprint(const Object& live, const FieldRules& rules);

}  // namespace davit::diff
