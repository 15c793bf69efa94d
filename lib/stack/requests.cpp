#include "stack/requests.hpp"

#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "object/depends_on.hpp"

namespace davit::stack {
namespace {

void add_resources_of(const App& app, const Share& share, plan::Departures& going) {
  if (app.is_selected && app.role == App::Role::deployed) {
    for (const Object& each : share.objects) {
      if (kinds::is_custom(each.id())) going.staying_resources.emplace(each.id(), each);
    }
  } else if (!app.is_selected && app.record() != nullptr) {
    for (const ObjectId& id : app.record()->inventory | std::views::keys) {
      if (kinds::is_custom(id)) going.kinds_left_out.insert(id.group_kind());
    }
  }
}

std::shared_ptr<const plan::Departures> departures_from(const Plan& plan, const StackRecord& record) {
  const auto going = std::make_shared<plan::Departures>();
  for (const std::size_t index : record.apps) {
    const App& app = plan.apps[index];
    add_resources_of(app, plan.shares[index], *going);
    if (!app.is_selected || app.record() == nullptr || app.role == App::Role::namespaces) continue;
    if (app.role == App::Role::deleted) going->app_ids.insert(app.record()->id);
    // With --delete-claims, its plan has more than its record.
    if (const deploy::Prepared* own = index < plan.plans.size() ? plan.plan_of(index) : nullptr) {
      for (const plan::Step& step : own->plan.steps) {
        if (step.deletes()) going->objects.insert(step.id());
      }
    }
    const std::set<ObjectId> wanted = ids_of(plan.shares[index].objects);
    for (const ObjectId& id : app.record()->inventory | std::views::keys) {
      if (!wanted.contains(id) && !plan.shares[index].moves.contains(id)) going->objects.insert(id);
    }
  }
  return going;
}

// The inventory of the object's app tells, which spares reading the object.
bool is_coming(const Object& object, const Plan& plan, std::size_t maker, const StackRecord& record) {
  if (record.cluster.sought.contains(object.id())) return record.cluster.known_absent(object.id());
  const state::Record* stored = plan.apps[maker].record();
  if (stored == nullptr || !stored->inventory.contains(object.id()))
    return !plan.shares[maker].moving_in.contains(object.id());
  return object.is(kinds::crd) && (record.cluster.discovery.preferred(kinds::defined_kind(object)) == nullptr ||
                                   stored->inventory.at(object.id()).digest != digest_of(object.body()));
}

deploy::Request with_arrivals(deploy::Request request, const Plan& plan, std::size_t index, const StackRecord& record) {
  const auto& named = plan.needs.named[index];
  for (const auto& [maker, object] : named | std::views::values) {
    const bool is_in_time = plan.apps[maker].is_selected && plan.apps[maker].role != App::Role::deleted &&
                            (!plan.options.group || maker < index);
    if (is_in_time && is_coming(object, plan, maker, record)) request.rest_of_stack.coming.push_back(object);
  }
  if (plan.options.group) return request;
  for (const Object& each : plan.shares[index].objects) {
    for (const ObjectId& id : declared_dependencies(each)) {
      if (named.contains(id)) request.options.owned_by_others.insert(id);
    }
  }
  return request;
}

std::set<std::string> namespaces_used_by(const App& app, const Share& share) {
  std::set<std::string> names;
  if (app.is_selected) names.insert(app.entry.app.ns);
  for (const Object& each : share.objects) names.insert(each.id().ns);
  for (const ObjectId& id : share.owned_by_others) names.insert(id.is(kinds::name_space) ? id.name : "");
  if (app.record() == nullptr || app.is_selected) return names;
  for (const ObjectId& id : app.record()->inventory | std::views::keys) names.insert(id.ns);
  return names;
}

// The Namespaces that this run is to make. None is pruned that is still in use, or that an app may use whose entry the
// run has not read.
deploy::Request with_namespaces(deploy::Request request, const Plan& plan, std::size_t own, const StackRecord& record,
                                const plan::Members& members) {
  const std::string& own_ns = plan.apps[own].entry.app.ns;
  std::set<std::string> wanted{own_ns};
  std::set<std::string> used;
  bool prunes = plan.options.prunes() || plan.options.deletes();
  for (const std::string& member : members | std::views::keys)
    used.insert({own_ns, app_named(member).value_or(AppName{}).ns});
  for (const std::size_t index : record.apps) {
    const App& app = plan.apps[index];
    if (index == own || (app.role == App::Role::deleted && app.is_selected)) continue;
    (app.is_selected ? wanted : used).merge(namespaces_used_by(app, plan.shares[index]));
    prunes = prunes && (app.is_selected || plan.options.deletes() || plan.options.selection.targets.empty());
  }
  Objects namespaces = plan.shares[own].objects;
  std::erase_if(namespaces, [&](const Object& each) { return !wanted.contains(each.id().name); });
  request.source = deploy::Documents{std::move(namespaces)};
  if (plan.options.deletes() && members.empty()) {
    request.options.goal = plan::Goal::delete_app;
  } else if (const state::Record* stored = plan.apps[own].record()) {
    for (const ObjectId& id : stored->inventory | std::views::keys) {
      if (!prunes || used.contains(id.name) || wanted.contains(id.name)) request.retained.insert(id);
    }
  }
  return request;
}

}  // namespace

std::vector<deploy::Request> requests_of(const Plan& plan) {
  std::vector<deploy::Request> requests(plan.apps.size());
  for (std::size_t position = 0; position < plan.records.size(); ++position) {
    const StackRecord& record = plan.records[position];
    const auto going = departures_from(plan, record);
    for (const std::size_t index : record.apps) {
      const App& app = plan.apps[index];
      const Share& share = plan.shares[index];
      deploy::Request request = app.request;
      request.options.owned_by_others.insert(share.owned_by_others.begin(), share.owned_by_others.end());
      request.options.runs_hooks = request.options.runs_hooks && !share.is_renamed;
      request.rest_of_stack.going = going;
      request.options.prunes_last = app.role == App::Role::deployed && !plan.options.group;
      if (app.entry.origin == Entry::Origin::helmfile)
        request.rest_of_stack.of_helmfile = request.rest_of_stack.objects;
      request.rest_of_stack.moving_in = share.moving_in;
      if (const auto saved = plan.options.saved.find(app.label); saved != plan.options.saved.end())
        request.approval = saved->second.approval;
      if (app.role == App::Role::deployed && !plan.needs.named.empty())
        request = with_arrivals(std::move(request), plan, index, record);
      if (app.role == App::Role::namespaces && !plan.needs.members.empty())
        request = with_namespaces(std::move(request), plan, index, record, plan.needs.members[position]);
      requests[index] = std::move(request);
    }
  }
  return requests;
}

}  // namespace davit::stack
