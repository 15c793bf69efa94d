#include "stack/rollback.hpp"

#include <fmt/core.h>

#include "deploy/rollback.hpp"
#include "plan/foreign_objects.hpp"
#include "stack/targets.hpp"

namespace davit::stack {
namespace {

const plan::Revision& chosen_among(const Revisions& all, std::optional<std::int64_t> number,
                                   const std::string& target) {
  const std::string stack = target.empty() ? "the stack" : "the stack on " + target;
  const std::string hint = "davit history -s lists its revisions.";
  const std::int64_t wanted = number.value_or(plan::rollback_target(all, /*before_current=*/true));
  const auto found = std::ranges::find(all, wanted, &plan::Revision::number);
  if (found == all.end())
    throw Error(number ? fmt::format("{} has no revision {}", stack, wanted)
                       : stack + " has no earlier revision that succeeded",
                hint);
  if (found->finished.empty())
    throw Error(fmt::format("revision {} of {} was cut short, so it does not say where its apps were", wanted, stack),
                hint);
  return *found;
}

Entry entry_at(const plan::MemberRevision& member, const std::string& target) {
  const Json keys = parse_json(member.options).value_or(Json());
  return {.target = target,
          .app = app_named(member.app).value_or(AppName{}),
          .keys = keys.is_object() ? keys : Json::object(),
          .after = {member.needs.begin(), member.needs.end()},
          .origin = member.is_of_helmfile ? Entry::Origin::helmfile : Entry::Origin::file,
          .revision = member};
}

}  // namespace

std::vector<std::pair<Target, Revisions>> read_histories(const Stack& stack, const Options& options) {
  Options of_targets = options;
  of_targets.selection = {.targets = options.selection.targets, .with_needs = options.selection.with_needs};
  return mapped(connect_all(stack, of_targets), [&](const Connection& each) {
    const std::optional<state::Record> record =
        observe::read_record(*each.clients->take(), plan::record_of_stack({each.ns, stack.name}));
    return std::pair(each.target, revisions_in(record, each.target.name));
  });
}

Stack stack_at_revision(const Stack& stack, std::optional<std::int64_t> number, Options& options) {
  const std::vector<std::pair<Target, Revisions>> histories = read_histories(stack, options);
  if (number && histories.size() > 1) throw Error("--to needs --target, since each target counts its own revisions");
  // A rollback of several targets is finished as a whole, so one that has got there does not turn round again.
  const auto last_of = [](const Revisions& all) { return all.empty() ? plan::Revision{} : all.back(); };
  const bool goes_on = std::ranges::any_of(histories, [&](const auto& each) {
    return last_of(each.second).rollback_to > 0 && last_of(each.second).outcome != plan::outcome_succeeded;
  });
  Stack earlier = stack;
  for (Target& target : earlier.targets) {
    const auto found = std::ranges::find(histories, target.name, [](const auto& each) { return each.first.name; });
    // The record alone speaks for the other targets, whose sources may not be at hand.
    target.problems.clear();
    target.entries = known({});
    if (found == histories.end()) continue;
    const std::int64_t last = last_of(found->second).rollback_to;
    const plan::Revision& revision =
        chosen_among(found->second, !number && goes_on && last > 0 ? std::optional(last) : number, target.name);
    options.rollback_to[target.name] = revision.number;
    target.entries =
        known(mapped(revision.members, [&](const plan::MemberRevision& each) { return entry_at(each, target.name); }));
  }
  return earlier;
}

deploy::Request restoring(const App& app, const AppName& of_stack) {
  const plan::MemberRevision member = app.entry.revision.value_or(plan::MemberRevision{});
  const plan::Revision* own = revision_in(app.record(), member);
  const bool is_own = own != nullptr && own->parts > 0;
  if (!is_own && member.parts == 0) {
    throw Error(member.number == 0 ? "its record could not be read at that time, so its revision is not known"
                                   : fmt::format("the manifests of its revision {} are not stored", member.number),
                "They have expired, were never stored, or went when the app was deleted by hand. -a rolls back only "
                "some apps.");
  }
  const plan::Revision copy{.number = member.number, .manifests = member.copy, .parts = member.parts};
  return deploy::restore_with_stack(
      app.request, state::load_revision(*app.client(), is_own ? app.entry.app : of_stack, is_own ? *own : copy),
      is_own ? member.number : 0, app.record() != nullptr);
}

bool needs_no_restoring(const App& app) {
  if (app.entry.revision && app.entry.revision->is_outside) return true;
  const plan::Revision* own = app.entry.revision ? revision_in(app.record(), *app.entry.revision) : nullptr;
  return own != nullptr && own == &app.record()->revisions.back() && own->parts == 0 && app.is_deployed();
}

}  // namespace davit::stack
