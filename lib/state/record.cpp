#include "state/record.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "plan/foreign_objects.hpp"
#include "state/revision_list.hpp"

namespace davit::state {
namespace {

constexpr std::int64_t most_parts = 10'000;
constexpr std::size_t largest_inventory = std::size_t{128} << 20U;

Error damaged(const Object& head, std::string_view what) {
  return Error(
      fmt::format("the record {} is damaged: {}", head.id().str(), what),
      "Restore it from a backup. Or delete it and deploy again: objects in the manifests are found by their marks,\n"
      "but the history, the remembered settings and the list of all other objects are lost.");
}

Json config_map(const ObjectId& id, std::string_view label, const std::string& app_id, std::string_view inventory) {
  Json body = {{"apiVersion", "v1"}, {"kind", id.kind}, {"metadata", {{"namespace", id.ns}, {"name", id.name}}}};
  body["metadata"]["labels"][label] = app_id;
  body["binaryData"]["inventory"] = base64_encode(inventory);
  return body;
}

constexpr std::pair<const char*, std::string plan::InventoryEntry::*> inventory_texts[] = {
    {"finished", &plan::InventoryEntry::finished},
    {"uid", &plan::InventoryEntry::uid},
    {"digest", &plan::InventoryEntry::digest},
    {"version", &plan::InventoryEntry::version},
    {"left-by", &plan::InventoryEntry::left_by}};

std::string encode_inventory(const plan::Inventory& inventory) {
  Json rows = Json::array();
  for (const auto& [id, entry] : inventory) {
    rows.push_back(Json::array({id.group, id.kind, id.ns, id.name}));
    if (entry == plan::InventoryEntry{}) continue;
    Json& more = rows.back().emplace_back(Json::object());
    for (const auto& [key, text] : inventory_texts) {
      if (!(entry.*text).empty()) more[key] = entry.*text;
    }
    if (entry.adopted) more["adopted"] = true;
    if (entry.moved) more["moved"] = true;
    if (entry.copied) more["copied"] = true;
  }
  return gzip(to_json(rows));
}

Json encode_settings(const plan::Settings& settings) {
  Json encoded = {{"guard", settings.guard},          {"accounts", Json::array()},
                  {"labels", settings.record_labels}, {"kapp-label", settings.kapp_label},
                  {"order", settings.order_rules},    {"helm-releases", settings.helm_releases}};
  if (settings.history_max) encoded["history-max"] = *settings.history_max;
  if (!settings.readiness_rules.empty()) encoded["readiness"] = settings.readiness_rules;
  if (settings.stored_hooks) encoded["hooks"] = *settings.stored_hooks;
  if (!settings.hooks_ended.empty()) encoded["hooks-ended"] = settings.hooks_ended;
  if (!settings.stack.empty()) encoded["stack"] = settings.stack;
  for (const auto& [app, each] : settings.members) {
    encoded["members"][app] = {{"target", each.target}, {"needs", each.needs}, {"controllers", each.controllers}};
    if (each.is_of_helmfile) encoded["members"][app]["helmfile"] = true;
  }
  for (const auto& [id, account] : settings.accounts) {
    encoded["accounts"].push_back(
        {{"namespace", id.ns}, {"name", id.name}, {"annotations", account.annotations}, {"outside", account.outside}});
  }
  return encoded;
}

plan::Settings decode_settings(const Json& encoded) {
  plan::Settings settings{.guard = true_at(encoded, "guard"),
                          .record_labels = text_map_at(encoded, "labels"),
                          .kapp_label = text_at(encoded, "kapp-label"),
                          .order_rules = text_at(encoded, "order"),
                          .readiness_rules = text_at(encoded, "readiness")};
  if (const std::int64_t most = int_at(encoded, "history-max", -1); most >= 0) settings.history_max = most;
  for (const std::string& release : texts_at(encoded, "helm-releases")) settings.helm_releases.insert(release);
  if (const std::vector<std::string> hooks = texts_at(encoded, "hooks"); has(encoded, "hooks"))
    settings.stored_hooks.emplace(hooks.begin(), hooks.end());
  settings.hooks_ended = text_at(encoded, "hooks-ended");
  settings.stack = text_at(encoded, "stack");
  for_each_member(encoded, "members", [&](const std::string& app, const Json& each) {
    const std::vector<std::string> needs = texts_at(each, "needs");
    const std::vector<std::string> controllers = texts_at(each, "controllers");
    if (app_named(app))
      settings.members[app] = {text_at(each, "target"),
                               {needs.begin(), needs.end()},
                               {controllers.begin(), controllers.end()},
                               true_at(each, "helmfile")};
  });
  for (const Json& each : list_at(encoded, "accounts")) {
    plan::AccountSettings& account =
        settings.accounts[make_id(kinds::service_account, text_at(each, "namespace"), text_at(each, "name"))];
    account.outside = true_at(each, "outside");
    account.annotations = text_map_at(each, "annotations");
  }
  return settings;
}

}  // namespace

std::vector<Revision> copies_in(const Record& record) {
  std::map<std::string, Revision> copies;
  for (const auto& [target, revisions] : record.stack_revisions) {
    for (const Revision& revision : revisions) {
      for (const plan::MemberRevision& each : revision.members) {
        if (each.parts != 0) copies[each.copy] = {.manifests = each.copy, .parts = each.parts};
      }
    }
  }
  return values_of(std::move(copies));
}

StoredRecord encode(const Record& record, std::size_t page_bytes) {
  const std::string inventory = encode_inventory(record.inventory);
  const ObjectId id = plan::record_id(record.app);
  StoredRecord stored;
  Json app = {{"id", record.id},
              {"name", record.app.str()},
              {"objects", record.inventory.size()},
              {"settings", encode_settings(record.settings)}};
  for (std::size_t start = page_bytes; start < inventory.size(); start += page_bytes) {
    const std::string part = inventory.substr(start, page_bytes);
    const std::string name = fmt::format("davit-inventory.{}.{}", record.id, sha256_hex(part).substr(0, 16));
    stored.pages.emplace_back(
        config_map(make_id(kinds::config_map, id.ns, name), plan::inventory_label, record.id, part));
    app["pages"].push_back(name);
  }
  if (!record.revisions.empty()) app["revisions"] = encode_revisions(record.revisions);
  for (const auto& [target, revisions] : record.stack_revisions)
    app["stack-revisions"][target] = encode_revisions(revisions);
  if (!record.renamed_to.empty()) app["renamed-to"] = record.renamed_to;
  Json head = config_map(id, plan::record_label, record.id, std::string_view(inventory).substr(0, page_bytes));
  for (const auto& [key, value] : record.settings.record_labels) head["metadata"]["labels"][key] = value;
  head["data"] = {{"format", std::to_string(record_format)}, {"app", to_json(app)}};
  if (!record.lock.token.empty()) {
    head["data"].update({{"lock", record.lock.token},
                         {"lock-holder", record.lock.holder},
                         {"lock-since", record.lock.since},
                         {"lock-renewals", record.lock.renewals}});
  }
  stored.head = Object(std::move(head));
  return stored;
}

Record decode_head(const Object& head) {
  const auto format = parse_integer(text_at(head.body(), "data.format"));
  if (!format || head.label(plan::record_label).empty()) {
    throw Error(head.id().str() + " is in the place of the app's record, but is not one",
                "Choose another name for the app.");
  }
  if (*format > record_format) {
    throw Error(fmt::format("the record {} has format {}, and this davit reads up to {}", head.id().str(), *format,
                            record_format),
                "Upgrade davit.");
  }
  const Json app = parse_json(text_at(head.body(), "data.app")).value_or(Json());
  if (text_at(app, "id").empty()) throw damaged(head, "it has no id");
  Record record{.app = {head.id().ns, head.id().name.substr(head.id().name.find('.') + 1)},
                .id = text_at(app, "id"),
                .settings = decode_settings(at(app, "settings")),
                .lock = lock_in(head),
                .renamed_to = text_at(app, "renamed-to"),
                .uid = head.uid(),
                .resource_version = head.resource_version(),
                .created = text_at(head.body(), "metadata.creationTimestamp"),
                .object_count = static_cast<std::size_t>(int_at(app, "objects")),
                .pages = texts_at(app, "pages")};
  if (text_at(app, "name") != record.app.str()) {
    throw Error(fmt::format("{} is a copy of the record of the app {}", head.id().str(), text_at(app, "name")),
                "Delete the copy; it lists that app's objects.");
  }
  record.revisions = decode_revisions(at(app, "revisions"));
  for_each_member(app, "stack-revisions", [&](const std::string& target, const Json& each) {
    record.stack_revisions[target] = decode_revisions(each);
  });
  const auto is_impossible = [](const Revision& each) { return each.parts < 0 || each.parts > most_parts; };
  if (std::ranges::any_of(record.revisions, is_impossible) || std::ranges::any_of(copies_in(record), is_impossible))
    throw damaged(head, "a revision has an impossible size");
  // Before format 3 the setting was not stored, but a long history shows it. One more is kept for a rollback.
  if (*format < 3 && record.revisions.size() > plan::usual_history + 1)
    record.settings.history_max = record.revisions.size();
  return record;
}

plan::Inventory decode_inventory(const StoredRecord& stored) {
  const auto part_in = [](const Object& holder) {
    return base64_decode(text_at(holder.body(), "binaryData.inventory")).value_or("");
  };
  std::string packed = part_in(stored.head);
  for (const Object& page : stored.pages) packed += part_in(page);
  const Json rows = parse_json(gunzip(packed, largest_inventory).value_or("")).value_or(Json());
  if (!rows.is_array()) throw damaged(stored.head, "its inventory cannot be read");
  plan::Inventory inventory;
  for (const Json& row : rows) {
    const std::vector<std::string> parts = texts_at(row, "");
    if (parts.size() < 4 || !is_path_segment(parts[3]) || (!parts[2].empty() && !is_dns_label(parts[2]))) {
      throw damaged(stored.head, "an entry of its inventory names no object");
    }
    plan::InventoryEntry& entry = inventory[{parts[0], parts[1], parts[2], parts[3]}];
    for (const auto& [key, text] : inventory_texts) entry.*text = text_at(row.back(), key);
    entry.adopted = true_at(row.back(), "adopted");
    entry.moved = true_at(row.back(), "moved");
    entry.copied = true_at(row.back(), "copied");
  }
  return inventory;
}

LockState lock_in(const Object& head) {
  const Json& data = at(head.body(), "data");
  return {text_at(data, "lock"), text_at(data, "lock-holder"), text_at(data, "lock-since"),
          text_at(data, "lock-renewals")};
}

}  // namespace davit::state
