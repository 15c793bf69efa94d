// A plan in the words that scripts read from kapp's output, and the annotations that manifests give it.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace davit::compat {

// "create", "update", "delete", "exists" or nothing.
std::string_view op_of(const plan::Step& step);
// "reconcile", "delete" or nothing.
std::string_view wait_of(const plan::Step& step);
// Whether kapp's table of changes would have a row for it.
bool has_row(const plan::Step& step);
// The two lines under that table.
std::vector<std::string> notes_of(const plan::Plan& plan);
// What app-change list says of a run.
std::string description_of(const plan::Plan& plan);

// The annotation kapp.k14s.io/NAME; null if the object has none.
const std::string* kapp_annotation(const Object& object, std::string_view name);
// Those called kapp.k14s.io/NAME or kapp.k14s.io/NAME.SUFFIX.
std::map<std::string, std::string> kapp_annotations(const Object& object, std::string_view name);

// Replaces the manifest by one whose body `edit` has changed.
void edit_manifest(Object& manifest, const std::function<void(Json&)>& edit);

}  // namespace davit::compat
