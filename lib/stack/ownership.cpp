#include "stack/ownership.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "object/other_tools.hpp"
#include "plan/hooks.hpp"

namespace davit::stack {
namespace {

using Owners = std::map<ObjectId, std::size_t>;

bool lists(const App& app, const ObjectId& id) {
  return app.record() != nullptr && app.record()->inventory.contains(id);
}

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

// Takes out of each app's objects those that another is to have. Returns the Namespaces that go to the stack's own app.
std::map<ObjectId, Object> settle_duplicates(Plan& plan, const StackRecord& record, Owners& owners) {
  std::map<ObjectId, std::map<std::size_t, Object>> definers;
  for (const std::size_t index : record.apps) {
    for (const Object& each : plan.apps[index].objects) definers[each.id()].emplace(index, each);
  }
  std::map<ObjectId, Object> shared;
  for (const auto& [id, definitions] : definers) {
    const auto& [first, object] = *definitions.begin();
    std::size_t owner = first;
    if (record.own_app && id.is(kinds::name_space) &&
        (definitions.size() > 1 || id.name == plan.apps[*record.own_app].entry.app.ns)) {
      owner = *record.own_app;
      for (const Object& each : definitions | std::views::values)
        merge_namespace(shared.emplace(id, object).first->second, each, plan.findings);
    } else if (definitions.size() > 1) {
      const auto is_of_crds = [&](std::size_t app) {
        return definitions.at(app).annotations().contains(chart_crd_annotation);
      };
      owner = std::ranges::max(definitions | std::views::keys, {},
                               [&](std::size_t app) { return std::pair(!is_of_crds(app), lists(plan.apps[app], id)); });
      for (const auto& [app, each] : definitions) {
        if (app == owner || is_of_crds(app)) continue;
        plan.findings.error(
            plan::Code::other_owner, each,
            fmt::format("both {} and {} define it", plan.apps[owner].label, plan.apps[app].label),
            "Leave it to one of them. The other is also at " + definitions.at(owner).source().str() + ".");
      }
    }
    owners[id] = owner;
    for (const std::size_t app : definitions | std::views::keys) {
      if (std::optional<deploy::Run>& run = plan.apps[app].run; app != owner && run)
        run->request.options.owned_by_others.insert(id);
    }
  }
  for (const std::size_t index : record.apps)
    std::erase_if(plan.apps[index].objects, [&](const Object& each) { return owners.at(each.id()) != index; });
  return shared;
}

// The stack makes a Namespace that is missing, and takes on one that an app made and no longer defines.
void add_own_namespaces(const Plan& plan, const StackRecord& record, std::size_t own, Owners& owners,
                        std::map<ObjectId, Object>& namespaces) {
  std::set<ObjectId> made;
  for (const std::size_t index : record.apps) {
    const state::Record* stored = plan.apps[index].record();
    for (const auto& [id, entry] :
         stored != nullptr && plan.apps[index].errors.empty() ? stored->inventory : plan::Inventory{}) {
      if (id.is(kinds::name_space) && !entry.adopted) made.insert(id);
    }
  }
  for (const std::string& ns : namespaces_of(plan, record)) {
    const ObjectId id = kinds::namespace_id(ns);
    if ((record.namespaces.known_absent(id) || made.contains(id)) && owners.try_emplace(id, own).second)
      namespaces.emplace(id, bare_manifest(id));
  }
}

void note_moves(Plan& plan, std::size_t index, const Owners& owners) {
  App& app = plan.apps[index];
  if (!app.run || app.record() == nullptr || !app.errors.empty()) return;
  std::set<std::size_t> successors;
  for (const auto& [id, entry] : app.record()->inventory) {
    const auto owner = owners.find(id);
    if (owner == owners.end() || owner->second == index) continue;
    App& taker = plan.apps[owner->second];
    if (taker.run) taker.run->request.rest_of_stack.moving_in.insert(id);
    // A hook that has run is left over, whichever app runs the next.
    if (plan::runs_once(id) && !entry.finished.empty() &&
        std::ranges::any_of(
            taker.objects, [&, &moved = id](const Object& each) { return each.id() == moved && is_hook(each.body()); }))
      continue;
    app.run->request.options.owned_by_others.insert(id);
    app.moves[id] = owner->second;
    if (app.role != App::Role::deleted || taker.role == App::Role::namespaces) continue;
    app.run->request.options.runs_hooks = false;
    if (app.is_selected && taker.record() == nullptr && taker.entry.app.ns == app.entry.app.ns)
      successors.insert(owner->second);
  }
  if (successors.size() != 1) return;
  const App& successor = plan.apps[*successors.begin()];
  plan.findings.note(
      plan::Code::stack,
      fmt::format("{} gets the objects of {}, but not its history. To keep that, first run:\n  {}", successor.label,
                  app.label, plan.command_for(app, {"davit", "rename", "--new-name", successor.entry.app.name})));
}

}  // namespace

std::set<std::string> namespaces_of(const Plan& plan, const StackRecord& record) {
  std::set<std::string> names;
  for (const std::size_t index : record.apps) {
    if (plan.apps[index].role != App::Role::deleted) names.insert(plan.apps[index].entry.app.ns);
  }
  return names;
}

void share_objects(Plan& plan, StackRecord& record) {
  Owners owners;
  std::map<ObjectId, Object> namespaces = settle_duplicates(plan, record, owners);
  if (record.own_app) {
    add_own_namespaces(plan, record, *record.own_app, owners, namespaces);
    plan.apps[*record.own_app].objects = values_of(std::move(namespaces));
  }
  for (const std::size_t index : record.apps) note_moves(plan, index, owners);
}

namespace {

std::set<std::string> namespaces_used_by(const App& app) {
  std::set<std::string> names;
  if (app.is_selected) names.insert(app.entry.app.ns);
  for (const Object& each : app.objects) names.insert(each.id().ns);
  for (const ObjectId& id : app.run ? app.run->request.options.owned_by_others : std::set<ObjectId>{})
    names.insert(id.is(kinds::name_space) ? id.name : "");
  for (const auto& [id, entry] :
       app.record() != nullptr && !app.is_selected ? app.record()->inventory : plan::Inventory{})
    names.insert(id.ns);
  return names;
}

}  // namespace

void choose_namespaces(Plan& plan, StackRecord& record) {
  if (!record.own_app) return;
  App& own = plan.apps[*record.own_app];
  if (!own.run) return;
  deploy::Request& request = own.run->request;
  std::set<std::string> wanted{own.entry.app.ns};
  std::set<std::string> used;
  for (const std::string& member : record.members | std::views::keys)
    used.insert({own.entry.app.ns, app_named(member).value_or(AppName{}).ns});
  for (const std::size_t index : record.apps) {
    const App& app = plan.apps[index];
    if (app.role == App::Role::namespaces || (app.role == App::Role::deleted && app.is_selected)) continue;
    (app.is_selected ? wanted : used).merge(namespaces_used_by(app));
  }
  std::erase_if(own.objects, [&](const Object& each) { return !wanted.contains(each.id().name); });
  request.documents = own.objects;
  const bool prunes = plan.options.prunes() || plan.options.deletes();
  for (const auto& [id, entry] : own.record() != nullptr ? own.record()->inventory : plan::Inventory{}) {
    if (!prunes || used.contains(id.name) || wanted.contains(id.name)) request.retained.insert(id);
  }
  if (plan.options.deletes() && record.members.empty()) {
    request.options.goal = plan::Goal::delete_app;
    request.retained.clear();
  }
  own.run->render_again();
}

}  // namespace davit::stack
