#include "stack/ownership.hpp"

#include <ranges>

#include <fmt/core.h>

#include "object/other_tools.hpp"
#include "plan/hooks.hpp"

namespace davit::stack {
namespace {

// Its labels and annotations are those of all that define it.
void merge_namespace(Object& merged, const Object& other, plan::Findings& findings) {
  for (const std::string map : {"metadata.labels", "metadata.annotations"}) {
    for (const auto& [key, value] : text_map_at(other.body(), map)) {
      const Json& earlier = member(at(merged.body(), map), key);
      if (earlier.is_null()) {
        merged.edit([&, &name = key, &text = value](Json& body) { set_field(body, field_path(map) / name, text); });
      } else if (earlier != value) {
        findings.error(plan::Code::invalid_manifest, other,
                       fmt::format("{} gives {} another value", merged.source().str(), key),
                       "Apps may share a Namespace, but must agree on it.");
      }
    }
  }
}

// The owners among the apps of one record.
class Owners {
 public:
  Owners(const Apps& apps, const StackRecord& record, Ownership& result)
      : apps_(apps), record_(record), result_(result) {}

  void settle() {
    std::map<ObjectId, std::map<std::size_t, Object>> definers;
    for (const std::size_t index : record_.apps) {
      for (const Object& each : apps_[index].objects) definers[each.id()].emplace(index, each);
    }
    for (const auto& [id, definitions] : definers) {
      const std::size_t owner = owners_[id] = owner_among(definitions);
      for (const std::size_t app : definitions | std::views::keys) {
        if (app != owner) result_.shares[app].owned_by_others.insert(id);
      }
    }
    for (const std::size_t index : record_.apps) {
      std::ranges::copy_if(apps_[index].objects, std::back_inserter(result_.shares[index].objects),
                           [&](const Object& each) { return owners_.at(each.id()) == index; });
    }
    if (record_.own_app) give_namespaces_to(*record_.own_app);
    for (const std::size_t index : record_.apps) {
      if (apps_[index].record() != nullptr && apps_[index].errors.empty()) note_moves(index);
    }
  }

 private:
  std::size_t owner_among(const std::map<std::size_t, Object>& definitions) {
    const Object& object = definitions.begin()->second;
    const ObjectId& id = object.id();
    if (record_.own_app && id.is(kinds::name_space) &&
        (definitions.size() > 1 || id.name == apps_[*record_.own_app].entry.app.ns)) {
      for (const Object& each : definitions | std::views::values)
        merge_namespace(namespaces_.emplace(id, object).first->second, each, result_.findings);
      return *record_.own_app;
    }
    const auto is_of_crds = [&](std::size_t app) {
      return definitions.at(app).annotations().contains(chart_crd_annotation);
    };
    const std::size_t owner = std::ranges::max(definitions | std::views::keys, {}, [&](std::size_t app) {
      return std::pair(!is_of_crds(app), apps_[app].record() != nullptr && apps_[app].record()->inventory.contains(id));
    });
    for (const auto& [app, each] : definitions) {
      if (app == owner || is_of_crds(app)) continue;
      result_.findings.error(
          plan::Code::other_owner, each, fmt::format("both {} and {} define it", apps_[owner].label, apps_[app].label),
          "Leave it to one of them. The other is also at " + definitions.at(owner).source().str() + ".");
    }
    return owner;
  }

  // The stack makes a Namespace that is missing, and takes on one that an app made and no longer defines.
  void give_namespaces_to(std::size_t own) {
    std::set<ObjectId> made;
    for (const std::size_t index : record_.apps) {
      if (apps_[index].record() == nullptr || !apps_[index].errors.empty()) continue;
      for (const auto& [id, entry] : apps_[index].record()->inventory) {
        if (id.is(kinds::name_space) && !entry.adopted) made.insert(id);
      }
    }
    for (const std::string& ns : namespaces_of(apps_, record_)) {
      const ObjectId id = kinds::namespace_id(ns);
      if ((record_.cluster.known_absent(id) || made.contains(id)) && owners_.try_emplace(id, own).second)
        namespaces_.emplace(id, bare_manifest(id));
    }
    result_.shares[own].objects = values_of(namespaces_);
  }

  [[nodiscard]] bool defines_hook(std::size_t app, const ObjectId& id) const {
    return std::ranges::any_of(apps_[app].objects,
                               [&](const Object& each) { return each.id() == id && is_hook(each.body()); });
  }

  void note_moves(std::size_t index) {
    const App& app = apps_[index];
    Share& share = result_.shares[index];
    std::set<std::size_t> takers;
    bool loses_objects = false;
    for (const auto& [id, entry] : app.record()->inventory) {
      const auto owner = owners_.find(id);
      loses_objects = loses_objects || (owner == owners_.end() && entry.finished.empty());
      if (owner == owners_.end() || owner->second == index) continue;
      result_.shares[owner->second].moving_in.insert(id);
      // A hook that has run is left over, whichever app runs the next.
      if (plan::runs_once(id) && !entry.finished.empty() && defines_hook(owner->second, id)) continue;
      share.owned_by_others.insert(id);
      share.moves[id] = owner->second;
      if (owner->second != record_.own_app) takers.insert(owner->second);
    }
    if (app.role != App::Role::deleted || takers.empty()) return;
    share.is_renamed =
        !loses_objects || std::ranges::any_of(takers, [&](std::size_t each) { return has_delete_hooks_of(each, app); });
    std::erase_if(takers, [&](std::size_t each) {
      return apps_[each].record() != nullptr || apps_[each].entry.app.ns != app.entry.app.ns;
    });
    if (takers.size() != 1 || !app.is_selected) return;
    const App& successor = apps_[*takers.begin()];
    result_.findings.note(
        plan::Code::stack,
        fmt::format("{} gets the objects of {}, but not its history. To keep that, first run:\n  {}", successor.label,
                    app.label, app.command({"davit", "rename", "--new-name", successor.entry.app.name})));
  }

  [[nodiscard]] bool has_delete_hooks_of(std::size_t taker, const App& giver) const {
    const std::set<std::string> stored = giver.record()->settings.stored_hooks.value_or(std::set<std::string>{});
    return std::ranges::any_of(apps_[taker].objects, [&](const Object& each) {
      const std::string name = each.id().str(each.id().ns);
      return stored.contains("pre-delete " + name) || stored.contains("post-delete " + name);
    });
  }

  const Apps& apps_;
  const StackRecord& record_;
  Ownership& result_;
  std::map<ObjectId, std::size_t> owners_;
  std::map<ObjectId, Object> namespaces_;  // Of the stack's own app.
};

}  // namespace

std::set<std::string> namespaces_of(const Apps& apps, const StackRecord& record) {
  std::set<std::string> names;
  for (const std::size_t index : record.apps) {
    const Entry& entry = apps[index].entry;
    if (apps[index].role == App::Role::deleted) continue;
    names.insert({entry.app.ns, entry.with_keys({.app = entry.app}).implied_ns()});
  }
  return names;
}

Ownership ownership_of(const Apps& apps, const StackRecords& records) {
  Ownership result{std::vector<Share>(apps.size())};
  for (const StackRecord& record : records) Owners(apps, record, result).settle();
  return result;
}

Ownership as_defined(const Apps& apps) {
  Ownership result;
  for (const App& app : apps) result.shares.push_back({app.objects});
  return result;
}

}  // namespace davit::stack
