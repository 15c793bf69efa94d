#include "object/field_takeover.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "object/field_managers.hpp"

namespace davit {
namespace {

// A subresource is left out: giving up replicas that were scaled by hand would reset them to 1.
bool is_taken_over(const Json& entry, FromKubectl kubectl) {
  const std::string& manager = text_at(entry, "manager");
  if (has(entry, "subresource")) return false;
  if (kubectl == FromKubectl::hand_edits) return manager.starts_with("kubectl");
  return kubectl == FromKubectl::manifests &&
         is_among(manager, {"kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace",
                            "kubectl-last-applied"});
}

// Moves the parts of a field set that lie under one of `keys`, at any depth, into the result.
Json extract(Json& fields, const std::vector<std::string>& keys) {
  Json taken = Json::object();
  for (auto each = fields.begin(); each != fields.end();) {
    const bool whole = is_among(each.key(), keys);
    Json part = whole ? each.value() : extract(each.value(), keys);
    const bool emptied = whole || (!part.empty() && each.value().empty());
    if (whole || !part.empty()) taken[each.key()] = std::move(part);
    each = emptied ? fields.erase(each) : std::next(each);
  }
  return taken;
}

// Returns whether nothing is left of `fields`.
bool subtract(Json& fields, const Json& gone) {
  if (gone.is_null() || !fields.is_object()) return false;
  if (fields.empty() || gone.empty()) return fields.empty();
  for (auto each = fields.begin(); each != fields.end();) {
    each = subtract(each.value(), member(gone, each.key())) ? fields.erase(each) : std::next(each);
  }
  return fields.empty();
}

std::string step_of(const std::string& key) {
  if (key.starts_with("f:")) return "." + key.substr(2);
  if (!key.starts_with("k:")) return "[" + key.substr(2) + "]";
  std::vector<std::string> terms;
  for_each_member(parse_json(key.substr(2)).value_or(Json()), "", [&](const std::string& name, const Json& value) {
    terms.push_back(fmt::format("{}={}", name, bare_text(value)));
  });
  return "[" + join(terms, ",") + "]";
}

// The part of a manifest's value that one key of a field set stands for.
const Json& written_under(const Json& written, const std::string& key) {
  if (key.starts_with("f:")) return member(written, key.substr(2));
  const Json wanted = parse_json(key.substr(std::min<std::size_t>(2, key.size()))).value_or(Json());
  for (const Json& item : list_at(written, "")) {
    bool is_it = key.starts_with("k:") || item == wanted;
    // A key that the item leaves out was filled in by the server.
    for_each_member(wanted, "", [&](const std::string& name, const Json& value) {
      is_it = is_it && (member(item, name).is_null() || member(item, name) == value);
    });
    if (is_it) return item;
  }
  return null_json;
}

void collect_paths(const Json& theirs, const Json& ours, const Json& written, const std::string& path,
                   std::vector<std::string>& paths) {
  const bool added_whole =
      ours.is_null() && written.is_null() && (theirs.empty() || (path.ends_with(']') && theirs.contains(".")));
  if (added_whole && !path.empty()) {
    paths.push_back(path.substr(1));
    return;
  }
  for_each_member(theirs, "", [&](const std::string& key, const Json& below) {
    if (key != "." && key != "f:metadata") {
      collect_paths(below, member(ours, key), written_under(written, key), path + step_of(key), paths);
    }
  });
}

Json inside_dropped(const Json& theirs, const Json& ours, const Json& written) {
  if (written.is_null()) return theirs;
  Json found = Json::object();
  for_each_member(theirs, "", [&](const std::string& key, const Json& below) {
    if (key == "." || key == "f:metadata" || member(ours, key).is_null()) return;
    Json part = inside_dropped(below, member(ours, key), written_under(written, key));
    if (!part.empty()) found[key] = std::move(part);
  });
  return found;
}

}  // namespace

std::map<std::string, std::vector<std::string>> added_by_others(const Object& live, const Object& manifest) {
  std::map<std::string, std::vector<std::string>> added;
  for (const Json& entry : list_at(live.body(), "metadata.managedFields")) {
    const std::string& manager = text_at(entry, "manager");
    if (manager == field_manager || has(entry, "subresource")) continue;
    collect_paths(at(entry, "fieldsV1"), applied_fields(live), manifest.body(), "", added[manager]);
    if (added[manager].empty()) added.erase(manager);
  }
  return added;
}

Json remnants_of_dropped(const Object& live, const Object& manifest) {
  Json remnants = Json::object();
  for (const Json& entry : list_at(live.body(), "metadata.managedFields")) {
    if (is_davits_apply(entry) || has(entry, "subresource")) continue;
    remnants.update(inside_dropped(at(entry, "fieldsV1"), applied_fields(live), manifest.body()),
                    /*merge_objects=*/true);
  }
  return remnants;
}

std::vector<std::string> hand_edits(const Object& live, const Object& manifest) {
  std::vector<std::string> paths;
  const auto is_by_hand = [](const Json& entry) { return is_taken_over(entry, FromKubectl::hand_edits); };
  if (applied_fields(live).is_null() ||
      std::ranges::none_of(list_at(live.body(), "metadata.managedFields"), is_by_hand))
    return paths;
  for (auto& [manager, added] : added_by_others(live, manifest)) {
    if (manager.starts_with("kubectl")) append(paths, std::move(added));
  }
  return paths;
}

Object with_fields_taken_over(const Object& live, const FieldTakeover& takeover,
                              const std::vector<std::string>& spared_annotations) {
  std::vector<std::string> spared;
  if (takeover.kubectl == FromKubectl::hand_edits) spared.emplace_back("f:metadata");
  for (const std::string& key : spared_annotations) spared.push_back("f:" + key);

  // Of two entries with one name the server keeps only one, so the fields are united here.
  Json ours = {{"manager", field_manager},
               {"operation", "Apply"},
               {"apiVersion", live.api_version()},
               {"fieldsType", "FieldsV1"},
               {"fieldsV1", takeover.former.is_object() ? takeover.former : Json::object()}};
  Json entries = Json::array();
  for (Json entry : list_at(live.body(), "metadata.managedFields")) {
    const bool named = is_among(text_at(entry, "manager"), takeover.managers) && !has(entry, "subresource");
    if (!is_davits_apply(entry) && !named && !is_taken_over(entry, takeover.kubectl)) {
      if (has(entry, "subresource") || !subtract(entry["fieldsV1"], takeover.former))
        entries.push_back(std::move(entry));
      continue;
    }
    Json fields = at(entry, "fieldsV1").is_object() ? entry["fieldsV1"] : Json::object();
    entry["fieldsV1"] = is_davits_apply(entry) ? Json::object() : extract(fields, spared);
    ours["fieldsV1"].update(fields, /*merge_objects=*/true);
    if (!entry["fieldsV1"].empty()) entries.push_back(std::move(entry));
  }
  entries.push_back(std::move(ours));
  Json body = live.body();
  body["metadata"]["managedFields"] = std::move(entries);
  return Object(std::move(body));
}

}  // namespace davit
