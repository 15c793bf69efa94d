#include "doctor/fix.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "deploy/rollback.hpp"
#include "observe/reads.hpp"
#include "state/saved_plan.hpp"

namespace davit::doctor {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds pause_between_looks{1};

// The plan has been shown as a whole, and is held to what it was.
class WithoutPlans : public deploy::Reporter {
 public:
  explicit WithoutPlans(deploy::Reporter& out) : out_(out) {}
  void on(const AppName& app, const deploy::Event& event) override {
    if (!std::holds_alternative<deploy::Planned>(event) && !std::holds_alternative<deploy::Ended>(event))
      out_.on(app, event);
  }

 private:
  deploy::Reporter& out_;
};

class Fix {
 public:
  Fix(kube::Client& client, const Options& options, const FixOptions& how, const FixListener& listener)
      : client_(client), options_(options), how_(how), listener_(listener), out_(listener.out) {}

  bool run(const Examination& first, const std::stop_token& stop) {
    const FixPlan plan = plan_for(first);
    listener_.on_plan(plan);
    if (plan.empty() || how_.preview) return false;
    for (const Repair& each : plan.repairs) each.make(client_);
    try {
      restore(plan, stop);
      if (!plan.lasting.empty() || plan.temporary) await(first, stop);
    } catch (const Error&) {
      take_away();
      throw;
    }
    take_away();
    for (const deploy::Prepared& each : plan.earlier_fixes) commit(prepare_removal(each.plan.options.app), {});
    return true;
  }

 private:
  [[nodiscard]] deploy::Request request_for(const AppName& app) const {
    return {.options = {.app = app,
                        .placement = {app.ns},
                        .limits = how_.limits,
                        .preview = how_.preview,
                        .runs_hooks = false},
            .logs = deploy::Logs::none};
  }

  deploy::Prepared prepare(const deploy::Request& request, observe::AppState app) {
    deploy::Prepared prepared = deploy::plan_app(client_, request, std::move(app), out_);
    throw_if_any(prepared.errors());
    return prepared;
  }

  // The app's last revision, for just these objects. It adds no revision.
  deploy::Prepared prepare_lasting(const diagnosis::Restoration& restoration) {
    observe::AppState app = observe::load_app_state(client_, restoration.app);
    deploy::Request request = deploy::repeat_last(client_, request_for(restoration.app), app, out_);
    Json filter;
    for (const ObjectId& id : restoration.lasting)
      filter["resource"]["kindNsNames"].push_back(join({id.kind, id.ns, id.name}, "/"));
    request.options.kapp.filter = to_json(filter);
    request.options.kapp.diff_filter.clear();
    request.options.kapp.patch = request.continues_revision = true;
    request.options.update = plan::UpdateStrategy::update;
    deploy::Prepared prepared = prepare(request, std::move(app));
    // Only what was held to the namespace may be written, whatever else the stored options and annotations say.
    for (const plan::Step& step : prepared.plan.steps) {
      if (step.writes() && !restoration.lasting.contains(step.id()))
        throw Error(
            fmt::format("restoring from the app {} would also change {}", restoration.app.str(), step.id().str()),
            "Deploy that app instead.");
    }
    return prepared;
  }

  deploy::Prepared prepare_temporary(const diagnosis::Restoration& restoration, const Discovery& discovery) {
    if (!own_app_) {
      plan::ClusterState cluster{discovery};
      const bool is_usable =
          observe::until_answered(client_, cluster, [&] { return cluster.takes_new_objects(restoration.app.ns); });
      own_app_ = {is_usable ? restoration.app.ns : "default", "fix." + random_hex(8)};
    }
    deploy::Request request = request_for(*own_app_);
    request.source = deploy::Documents{values_of(restoration.temporary)};
    request.options.remembered.record_labels[fix_label] = looked_in();
    request.options.remembered.history_max = 0;
    request.options.kapp.patch = true;
    return prepare(request, observe::load_app_state(client_, *own_app_));
  }

  [[nodiscard]] std::string looked_in() const {
    if (options_.scope.objects.empty()) return options_.scope.ns;
    const ObjectId& named = *options_.scope.objects.begin();
    return named.is(kinds::name_space) ? named.name : named.ns;
  }

  deploy::Prepared prepare_removal(const AppName& name) {
    observe::AppState app = observe::load_app_state(client_, name);
    deploy::Request request = request_for(name);
    request.options.goal = plan::Goal::delete_app;
    request.assesses_impact = false;
    // It only puts things back as they were, so a resource that still names the account is no reason to keep that.
    request.options.delete_foreign = app.record && std::ranges::none_of(app.record->inventory, [](const auto& entry) {
                                       return entry.first.is(kinds::name_space) || entry.first.is(kinds::crd);
                                     });
    deploy::Prepared prepared = prepare(request, std::move(app));
    // A record can be forged, with another app's id.
    for (const plan::Step& step : prepared.plan.steps) {
      if (marks_of(step.object).owner != name.str())
        throw Error(
            fmt::format("the record of the fix {} lists {}, which no fix has made", name.str(), step.id().str()),
            fmt::format("Delete the ConfigMap davit.{} in {}.", name.name, name.ns));
    }
    return prepared;
  }

  FixPlan plan_for(const Examination& examination) {
    FixPlan plan;
    const auto may = [&](const std::set<std::string>& beyond) {
      append(how_.goes_beyond ? plan.beyond : plan.left_out, {beyond.begin(), beyond.end()});
      return how_.goes_beyond || beyond.empty();
    };
    std::optional<diagnosis::Restoration> temporary;
    for (const diagnosis::Restoration& each : examination.restorations) {
      if (!is_new(each) || !may(each.beyond)) continue;
      if (!each.lasting.empty()) plan.lasting.push_back(prepare_lasting(each));
      if (!each.temporary.empty()) diagnosis::merge(temporary ? *temporary : temporary.emplace(), each);
    }
    if (temporary) plan.temporary = prepare_temporary(*temporary, examination.discovery);
    for (const Repair& each : examination.repairs.of_records) {
      if (may(each.beyond.empty() ? std::set<std::string>{} : std::set{each.beyond})) plan.repairs.push_back(each);
    }
    for (const AppName& each : examination.repairs.fixes) plan.earlier_fixes.push_back(prepare_removal(each));
    return plan;
  }

  // Nothing is offered twice, even if someone has deleted it again.
  bool is_new(const diagnosis::Restoration& restoration) {
    const std::size_t before = offered_.size();
    offered_.insert(restoration.lasting.begin(), restoration.lasting.end());
    for (const auto& [id, manifest] : restoration.temporary) offered_.insert(id);
    return offered_.size() > before;
  }

  void commit(const deploy::Prepared& prepared, const std::stop_token& stop) {
    deploy::Request request = prepared.request;
    request.approval =
        approval_of(prepared.plan, plan::Approval::By::saved_plan, state::revision_of(prepared.app.record));
    request.assesses_impact = false;
    deploy::Prepared now = deploy::plan_again(client_, request, prepared, out_);
    throw_if_any(deploy::run_app(client_, std::move(now), deploy::without_asking, out_, stop).outcome.failures);
  }

  void restore(const FixPlan& plan, const std::stop_token& stop) {
    for (const deploy::Prepared& each : plan.lasting) commit(each, stop);
    has_granted_ = has_granted_ || plan.temporary;
    if (plan.temporary) commit(*plan.temporary, stop);
  }

  void await(const Examination& first, const std::stop_token& stop) {
    Options narrow = options_;
    narrow.scope = {.ns = options_.scope.ns, .objects = first.awaited};
    const Clock::time_point deadline = Clock::now() + how_.limits.wait_timeout;
    std::string told;
    for (int round = 1; !narrow.scope.objects.empty() && !stop.stop_requested() && Clock::now() < deadline; ++round) {
      const Clock::time_point next = std::min(deadline, Clock::now() + std::min(round, 5) * pause_between_looks);
      client_.loop().run_until([&] { return stop.stop_requested() || Clock::now() >= next; });
      const Examination now = examine(client_, first.discovery, narrow, listener_.on_notice);
      std::vector<std::string> names;
      for (const diagnosis::Finding& each : now.findings) {
        if (each.chain.object) names.push_back(each.object.str());
      }
      if (names.empty()) return;
      if (std::exchange(told, some_of(names)) != some_of(names))
        listener_.on_notice(
            fmt::format("Waiting until {} gone: {}", names.size() == 1 ? "this is" : "these are", told));
      const FixPlan more = plan_for(now);
      if (more.empty() && more.left_out.empty()) continue;
      listener_.on_plan(more);
      if (more.empty()) return;
      restore(more, stop);
    }
    if (!told.empty() && !stop.stop_requested())
      listener_.on_notice(fmt::format("It is still there after {}. --wait-timeout gives it longer.",
                                      format_duration(how_.limits.wait_timeout)));
  }

  void take_away() {
    if (own_app_ && std::exchange(has_granted_, false)) commit(prepare_removal(*own_app_), {});
  }

  kube::Client& client_;
  const Options& options_;
  const FixOptions& how_;
  const FixListener& listener_;
  WithoutPlans out_;
  std::optional<AppName> own_app_;
  std::set<ObjectId> offered_;
  bool has_granted_ = false;
};

}  // namespace

bool fix(kube::Client& client, const Examination& examination, const Options& options, const FixOptions& how,
         const FixListener& listener, const std::stop_token& stop) {
  return Fix(client, options, how, listener).run(examination, stop);
}

}  // namespace davit::doctor
