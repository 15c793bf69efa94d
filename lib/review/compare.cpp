#include "review/compare.hpp"

#include <fmt/core.h>

#include "deploy/snapshot.hpp"
#include "stack/file.hpp"
#include "stack/prepare.hpp"
#include "stack/targets.hpp"

namespace davit::review {
namespace {

// A chart may render otherwise once it is an upgrade, or finds its own objects. That is no change of the work tree's.
int deploys_until_settled(bool has_chart) { return has_chart ? 2 : 1; }

// A threshold cannot pass what it has not seen.
void add_uncompared(Diagnostic text, const plan::Thresholds& thresholds, plan::Findings& findings) {
  const bool is_judged = !thresholds.fail_on.empty() || thresholds.max_deletes;
  if (is_judged) text.hint = "So --fail-on and --max-deletes cannot tell what goes.";
  findings.add(is_judged ? plan::Severity::error : plan::Severity::warning, plan::Code::unreadable, std::move(text));
}

Diagnostic cannot_compare(const Checkout& base, const std::string& app, const Diagnostics& errors) {
  const Diagnostic why = base.reworded(errors).front();
  return {fmt::format("{} is shown as new, since it cannot be rendered as {} has it: {}", app, base.revision(),
                      why.message),
          why.where};
}

// With only those targets that the run has.
stack::Stack stack_at(const Checkout& base, const std::string& file, stack::GivenVariables variables,
                      const std::vector<stack::Target>& wanted, Duration timeout) {
  variables.may_be_undeclared = true;
  for (manifest::File& each : variables.files) {
    if (base.path_of(each.name) != each.name && !base.lacks(each.name) && std::filesystem::is_regular_file(each.name))
      each.bytes = source::read_file(base.path_of(each.name));
  }
  stack::Stack stack = stack::read_stack(source::read_file(base.path_of(file)), base.path_of(file), variables, timeout);
  std::erase_if(stack.targets, [&](const stack::Target& each) {
    return std::ranges::count(wanted, each.name, &stack::Target::name) == 0;
  });
  for (stack::Target& target : stack.targets) {
    throw_if_any(target.problems);
    stack::Entries entries = target.entries.get();
    for (stack::Entry& each : entries) each.inputs = base.inputs_of(std::move(each.inputs), /*skips_missing=*/false);
    target.entries = stack::known(std::move(entries));
    target.needs.clear();
  }
  return stack;
}

// Returns a warning for each app that could not be entered.
Diagnostics enter_stack(const Checkout& base, const stack::Stack& stack, stack::Options options,
                        const stack::Listener& out) {
  options.selection = {};
  Diagnostics warnings;
  bool has_chart = false;
  for (int round = 0; !stack.targets.empty() && round < deploys_until_settled(has_chart); ++round) {
    const stack::Plan plan = stack::prepare(stack, options, out);
    if (plan.schedule.steps.empty()) throw_if_any(stack::errors_of(plan));
    for (std::size_t position = 0; position < plan.records.size(); ++position) {
      for (const std::size_t index : plan.records[position].apps) {
        const stack::App& app = plan.apps[index];
        const deploy::Prepared* own = plan.plan_of(index);
        if (own == nullptr && round == 0 && !app.errors.empty())
          warnings.push_back(cannot_compare(base, app.label, app.errors));
        if (own == nullptr) continue;
        has_chart = has_chart || own->rendered.chart;
        options.snapshots.at(app.entry.target)
            ->enter(*own, app.role == stack::App::Role::namespaces ? plan.needs.members[position] : plan::Members());
      }
    }
  }
  return warnings;
}

}  // namespace

deploy::Prepared compare_app(const Checkout& base, const deploy::Request& request, const source::Inputs& inputs) {
  deploy::Snapshot snapshot(inputs.chart.kube_version);
  const auto prepare = [&](const deploy::Request& own) {
    return snapshot.prepare(own, snapshot.render(own, snapshot.state_of(own.options.app)));
  };
  Diagnostics errors;
  try {
    const source::Inputs then = base.inputs_of(inputs, /*skips_missing=*/true);
    deploy::Request earlier = request;
    earlier.options.kapp.allow_empty = true;
    earlier.source = deploy::load_sources(then, /*allow_empty=*/true);
    for (int round = 0; !then.empty() && round < deploys_until_settled(!then.chart.reference.empty()); ++round)
      snapshot.enter(prepare(earlier));
  } catch (const Error& error) {
    errors = error.problems();
  }
  deploy::Prepared prepared = prepare(request);
  if (!errors.empty() && !prepared.app.record)
    add_uncompared(cannot_compare(base, "the app", errors), request.options.thresholds, prepared.plan.findings);
  return prepared;
}

stack::Plan compare_stack(const Checkout& base, const stack::Stack& stack, const std::string& file,
                          stack::GivenVariables variables, stack::Options options, const stack::Listener& out) {
  const std::vector<stack::Target> targets = stack::selected_targets(stack, options.selection);
  std::map<std::string, std::shared_ptr<deploy::Snapshot>> by_context;
  for (const stack::Target& each : targets)
    options.snapshots[each.name] =
        by_context.try_emplace(each.context, std::make_shared<deploy::Snapshot>(options.inputs.chart.kube_version))
            .first->second;
  options.offline = options.skips_needs = true;
  Diagnostics warnings;
  try {
    if (!base.lacks(file))
      warnings =
          enter_stack(base, stack_at(base, file, std::move(variables), targets, options.inputs.timeout), options, out);
  } catch (const Error& error) {
    warnings = {cannot_compare(base, "the stack", error.problems())};
  }
  stack::Plan plan = stack::prepare(stack, options, out);
  for (Diagnostic& each : warnings) add_uncompared(std::move(each), options.base.options.thresholds, plan.findings);
  return plan;
}

}  // namespace davit::review
