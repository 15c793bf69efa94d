#include "chart/render.hpp"

#include <future>
#include <ranges>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "chart/api_server.hpp"
#include "chart/encrypted_values.hpp"
#include "chart/helm_takeover.hpp"
#include "chart/stable_render.hpp"
#include "chart/unused_values.hpp"
#include "kinds/crd.hpp"
#include "object/marks.hpp"
#include "object/other_tools.hpp"
#include "source/files.hpp"

namespace davit::chart {
namespace {

ClusterView view_for(const Context& context, const std::string& release) {
  ClusterView view(context.read, context.cluster, context.stack_objects, context.options.app,
                   {context.options.implied_ns(), release});
  view.add_kinds_of(context.other_documents);
  return view;
}

std::string environment_of(const Chart& chart, const ClusterView& view, bool is_upgrade) {
  const Traits& traits = chart.traits;
  const Discovery& served = view.discovery();
  std::set<std::string> apis = served.api_versions();
  std::erase_if(apis, [&](const std::string& each) { return !traits.may_ask_for(each); });
  return sha256_hex(
      to_json({traits.reads_is_upgrade && is_upgrade, traits.reads_capabilities ? served.git_version : "", apis}));
}

// Returns whether the chart may notice that the kinds which these objects define are served from now on.
bool add_kinds_for(const Chart& chart, const Objects& objects, ClusterView& view) {
  const std::string before = environment_of(chart, view, false);
  view.add_kinds_of(objects);
  return environment_of(chart, view, false) != before;
}

std::string inputs_of(const Chart& chart, const Release& release) {
  return sha256_hex(to_json({chart.inputs_digest, release.name, release.ns}));
}

bool has_same_answers(const Rendering& rendering, const Objects& documents, const Chart& chart, bool is_upgrade,
                      ClusterView view) {
  view.add_kinds_of(documents);
  return rendering.environment == environment_of(chart, view, is_upgrade) &&
         view.look_up_again(rendering.lookups) == rendering.lookups;
}

Rendered without_cluster(const Chart& chart, Release release, const Context& context) {
  ClusterView view = view_for(context, release.name);
  const auto run = [&] {
    release.kube_version = chart.options.kube_version;
    release.api_versions = view.discovery().api_versions();
    release.api_versions.insert(chart.options.api_versions.begin(), chart.options.api_versions.end());

    return run_helm(chart, release);
  };
  Output output = run();
  if (add_kinds_for(chart, output.objects, view)) output = run();
  chart.patches.require_matched(output.matched_patches);
  output = with_secrets_marked(std::move(output), chart, release);
  Rendered rendered{std::move(output.objects)};
  for (Diagnostic& each : output.warnings) rendered.findings.warn(plan::Code::renderer, std::move(each));
  if (chart.traits.looks_up)
    rendered.findings.warn(plan::Code::lookup,
                           {"the chart uses lookup, which cannot run, and so finds nothing in this render",
                            {chart.options.reference},
                            "No cluster was asked."});
  return rendered;
}

// Renders one chart for one cluster, as often as it takes.
class ChartRenderer {
 public:
  ChartRenderer(const Chart& chart, const Context& context, Release release, EarlierRelease earlier)
      : chart_(chart),
        context_(context),
        release_(std::move(release)),
        earlier_(std::move(earlier)),
        view_(view_for(context, release_.name)) {}

  Rendered run() && {
    const bool deploys = context_.options.goal == plan::Goal::deploy;
    if (deploys) take_from_helm({release_.ns, release_.name});
    if (deploys && is_at_rest()) return {earlier_.documents.value_or(Objects()), earlier_.chart, std::move(findings_)};
    release_.kubeconfig = server_.emplace(view_).kubeconfig();
    const auto& then = earlier_.chart;
    const bool looks_same =
        !then || then->digest.empty() || (then->digest == chart_.digest && then->values_digest == chart_.values_digest);
    render_at(may_stay() && looks_same ? earlier_.revision : earlier_.next_revision);
    if (!deploys) return {std::move(renders_.all.front()), {}, std::move(findings_)};
    if (const std::optional<AppName> other = other_helm_release(); other && take_from_helm(*other)) {
      renders_.all.clear();
      render_at(earlier_.revision);
    }
    if (of_helm_) warn_of_dropped_values(earlier_, *of_helm_, output_.values, context_.options, findings_);
    if (const Evidence::Inputs inputs = compare_inputs(); may_stay() && inputs != Evidence::Inputs::changed) {
      render_at(earlier_.revision);
      StableRender stable = stabilize(inputs);
      const auto is_as_before = [&](const Objects& documents) {
        return !differs(documents, earlier_, has_foreign_lookup_changed(), context_.options, view_);
      };
      const bool is_same = inputs == Evidence::Inputs::same;
      if (is_as_before(stable.kept.documents)) return conclude(std::move(stable), earlier_.revision, is_same);
      // A renewed value is no reason to run a migration again.
      if (is_same && is_as_before(stable.as_stored)) return conclude(std::move(stable), earlier_.revision, false);
    }
    render_at(earlier_.next_revision);
    return conclude(stabilize(Evidence::Inputs::changed), earlier_.next_revision, false);
  }

 private:
  [[nodiscard]] bool may_stay() const {
    return earlier_.exists && earlier_.has_succeeded && context_.regenerated.empty();
  }

  // A render is a function of its inputs, lookups included.
  bool is_at_rest() {
    const std::optional<Rendering>& then = earlier_.rendering;
    if (!may_stay() || !then || !earlier_.documents || then->inputs != inputs_of(chart_, release_)) return false;
    return is_among(helm_identity(), {"", then->helm}) &&
           (then->renew_at.empty() || parse_timestamp(then->renew_at) > time_now()) &&
           has_same_answers(*then, *earlier_.documents, chart_, true, view_) &&
           are_values_live(*earlier_.documents, then->generated, context_.options, view_);
  }

  // Returns whether there is such a release.
  bool take_from_helm(const AppName& release) {
    const std::optional<EarlierRelease> found = helm_release_to_take(release, chart_, earlier_, context_);
    if (!found) return false;
    earlier_ = *found;
    of_helm_ = release;
    return true;
  }

  // The objects may be those of a release with another name or namespace.
  std::optional<AppName> other_helm_release() {
    const plan::Options& options = context_.options;
    if (of_helm_ || earlier_.chart || (!options.take_over && !options.kapp.override_ownership)) return std::nullopt;
    std::vector<ObjectId> ids;
    for (const Object& each : renders_.all.front())
      ids.push_back(each.is(kinds::crd) ? ObjectId() : live_id_of(each, options, view_.discovery()));
    for (const plan::Listed& each : view_.read_objects(ids, /*whole=*/false)) {
      if (auto release = app_named(each.objects.empty() ? "" : helm_release_of(each.objects.front()))) return release;
    }
    return std::nullopt;
  }

  // Runs Helm so many times at once.
  std::vector<Output> call_helm(std::size_t times) {
    try {
      std::vector<std::future<Output>> runs(times);
      for (std::future<Output>& each : runs)
        each = std::async(std::launch::async, run_helm, std::cref(chart_), std::cref(release_));
      std::vector<Output> outputs(times);
      std::ranges::transform(runs, outputs.begin(), &std::future<Output>::get);
      return outputs;
    } catch (const source::ProgramFailed&) {
      if (server_) server_->rethrow_failure();
      if (view_.refusals().empty()) throw;
      throw Error("the chart uses lookup, which cannot run: " + view_.refusals().front().message,
                  "Without the answer, the chart could replace passwords and the like.", {chart_.options.reference});
    }
  }

  void render_at(std::int64_t revision) {
    if (!renders_.all.empty() && (revision == release_.revision || !chart_.traits.reads_revision)) return;
    release_.is_upgrade = earlier_.exists || revision > 1;
    release_.revision = revision;
    view_.add_kinds_of(crds_in_folder(chart_));
    release_.kube_version = view_.discovery().git_version;
    release_.api_versions = view_.discovery().api_versions();
    // It takes two renders to show what varies.
    const std::size_t times = chart_.traits.may_vary && context_.options.goal == plan::Goal::deploy ? 2 : 1;
    std::vector<Output> outputs = call_helm(times);
    if (!subchart_crds_) subchart_crds_ = crds_of_subcharts(chart_, release_);
    const bool has_new_kinds = add_kinds_for(chart_, subchart_crds_->objects, view_);
    if (add_kinds_for(chart_, outputs.front().objects, view_) || has_new_kinds) outputs = call_helm(times);
    output_ = with_secrets_marked(std::move(outputs.front()), chart_, release_);
    const std::set<ObjectId> known = ids_of(output_.objects);
    output_.matched_patches.insert(subchart_crds_->matched_patches.begin(), subchart_crds_->matched_patches.end());
    chart_.patches.require_matched(output_.matched_patches);
    std::ranges::copy_if(subchart_crds_->objects, std::inserter(output_.objects, output_.objects.begin()),
                         [&](const Object& each) { return !known.contains(each.id()); });
    notes_ = output_.notes;
    const auto another = [this] { return as_further_render(std::move(call_helm(1).front())); };
    renders_ = {{output_.objects}, another, chart_.traits, output_.values, output_.defaults};
    if (times > 1) renders_.all.push_back(as_further_render(std::move(outputs.back())));
  }

  Objects as_further_render(Output other) {
    // A value that the notes make up is not the one that is deployed.
    notes_ = words_in_common(notes_, other.notes);
    return std::move(other.objects);
  }

  [[nodiscard]] Evidence::Inputs compare_inputs() const {
    const std::string& version = text_at(output_.metadata, "version");
    if (const auto& then = earlier_.chart) {
      const bool is_same_chart = then->digest.empty() ? then->version == version : then->digest == chart_.digest;
      return is_same_chart && then->values == output_.values ? Evidence::Inputs::same : Evidence::Inputs::changed;
    }
    const std::vector<plan::Revision>& revisions = context_.cluster.record.revisions;
    return revisions.empty() || is_among(revisions.back().chart_version, {"", version}) ? Evidence::Inputs::unknown
                                                                                        : Evidence::Inputs::changed;
  }

  // Whether the chart has found something else than last time, among objects that are not its own.
  [[nodiscard]] bool has_foreign_lookup_changed() const {
    return std::ranges::any_of(view_.lookups(), [&](const auto& each) {
      if (!earlier_.rendering) return !each.second.is_own;
      const auto then = earlier_.rendering->lookups.find(each.first);
      return then != earlier_.rendering->lookups.end() && then->second != each.second &&
             !(then->second.is_own && each.second.is_own);
    });
  }

  // A checksum of a Secret comes out otherwise once the chart finds that Secret, although nothing has changed.
  StableRender stabilize(Evidence::Inputs inputs) {
    const bool found_own = inputs == Evidence::Inputs::unknown && !view_.found_secrets().empty();
    const bool may_checksums_be_stale =
        (inputs == Evidence::Inputs::same || found_own) && !has_foreign_lookup_changed();
    return stable_render(renders_, inputs, may_checksums_be_stale, earlier_, context_.regenerated, context_.options,
                         view_);
  }

  Rendered conclude(StableRender stable, std::int64_t revision, bool is_as_before) {
    Kept& kept = stable.kept;
    if (context_.options.check_creates) {
      for (Diagnostic& each : unused_values(chart_, release_, output_, renders_.all))
        findings_.warn(plan::Code::unused_value, std::move(each));
    }
    const std::string notes = mark_secrets(kept, renders_, view_).masked(trim(notes_));
    // What a chart finds of its own may change the form of a document, or leave it out.
    if (is_as_before && earlier_.documents && !of_helm_) keep_earlier_documents(kept);
    Rendering rendering{inputs_of(chart_, release_),
                        environment_of(chart_, view_, release_.is_upgrade),
                        helm_identity(),
                        revision,
                        view_.lookups(),
                        {},
                        kept.generated,
                        kept.renew_at ? format_timestamp(*kept.renew_at) : ""};
    for (const Object& each : kept.documents) rendering.templates.push_back(each.source().file);
    append(findings_.all, std::move(stable.findings.all));
    for (Diagnostic& each : output_.warnings) findings_.warn(plan::Code::renderer, std::move(each));
    return {std::move(kept.documents),
            state::RenderedChart{text_at(output_.metadata, "name"), text_at(output_.metadata, "version"), chart_.digest,
                                 chart_.values_digest, output_.values,
                                 chart_.mask().fields_with_secrets(output_.values), release_.name, revision,
                                 encode(rendering), output_.defaults, text_at(output_.metadata, "appVersion")},
            std::move(findings_), notes};
  }

  void keep_earlier_documents(Kept& kept) const {
    const Objects earlier = earlier_.documents.value_or(Objects());
    const auto is_crd = [](const Object& each) { return each.annotations().contains(chart_crd_annotation); };
    std::map<ObjectId, Object> fresh;
    for (Object& each : std::exchange(kept.documents, {}))
      is_crd(each) ? kept.documents.push_back(std::move(each)) : void(fresh.emplace(each.id(), each));
    for (const Object& each : earlier) {
      // davit 0.3 did not mark generated secrets.
      const auto marked = earlier_.rendering || is_hook(each.body()) ? fresh.end() : fresh.find(each.id());
      const bool is_same =
          marked != fresh.end() && without_source_marks(marked->second.body()) == without_source_marks(each.body());
      if (!is_crd(each)) kept.documents.push_back(is_same ? marked->second : each);
    }

    for (const GeneratedField& each : earlier_.rendering.value_or(Rendering{}).generated) {
      const auto is_it = [&](const GeneratedField& own) {
        return own.object == each.object && own.field == each.field;
      };
      if (std::ranges::none_of(kept.generated, is_it)) kept.generated.push_back({each.object, each.field});
    }
  }

  const Chart& chart_;
  const Context& context_;
  Release release_;
  EarlierRelease earlier_;
  std::optional<AppName> of_helm_;
  ClusterView view_;
  std::optional<ApiServer> server_;
  std::optional<Output> subchart_crds_;
  Output output_;
  Renders renders_;
  std::string notes_;
  plan::Findings findings_;
};

}  // namespace

Rendered render(const Chart& chart, const Context& context) {
  const plan::Options& options = context.options;
  EarlierRelease earlier = release_of_app(context.cluster.record, context.stored, context.other_documents);
  // Helm installs only at revision 1. So after a failed install, only a chart that cannot tell counts on.
  if (!earlier.exists && chart.traits.reads_is_upgrade) earlier.next_revision = 1;
  Release release{chart.options.release_name.empty() ? earlier.name : chart.options.release_name, options.implied_ns()};
  if (release.name.empty())
    release.name = options.app.has_record() ? options.app.name : text_at(metadata_of(chart), "name");
  const bool has_cluster = !context.cluster.discovery.git_version.empty();
  Rendered rendered = has_cluster ? ChartRenderer(chart, context, std::move(release), std::move(earlier)).run()
                                  : without_cluster(chart, std::move(release), context);
  if (has_cluster && (!chart.options.kube_version.empty() || !chart.options.api_versions.empty()))
    rendered.findings.warn(plan::Code::no_effect,
                           {"--kube-version and --api-versions have no effect: the chart sees the cluster's"});
  if (options.goal != plan::Goal::deploy)
    std::erase_if(rendered.documents,
                  [](const Object& each) { return each.annotations().contains(chart_crd_annotation); });
  if (rendered.documents.empty() && context.other_documents.empty() && !options.kapp.allow_empty) {
    throw Error("with these values, the chart gives no objects", "To remove an app, use davit delete.",
                {chart.options.reference});
  }
  return rendered;
}

bool is_current(const state::RenderedChart& rendered, const Objects& documents, const Context& context,
                const Chart& chart) {
  const Rendering rendering = decode_rendering(rendered.rendering).value_or(Rendering{});
  ClusterView view = view_for(context, rendered.release_name);
  // Whether it is an upgrade has not changed, since the app is at the same revision.
  return has_same_answers(rendering, documents, chart, true, view) ||
         (chart.traits.reads_is_upgrade && has_same_answers(rendering, documents, chart, false, view));
}

Rendered with_kept_values(Objects documents, const std::function<Objects()>& render_again, const Traits& traits,
                          const Context& context) {
  // What a revision has of the app's own chart says nothing about these.
  std::optional<state::Input> stored = context.stored;
  if (stored && stored->chart) {
    const std::size_t count = decode_rendering(stored->chart->rendering).value_or(Rendering{}).templates.size();
    for (std::size_t left = std::min(count, stored->documents.size()); left > 0; --left) stored->documents.pop_back();
    stored->chart.reset();
  }
  const EarlierRelease earlier = release_of_app(context.cluster.record, stored, {});
  ClusterView view = view_for(context, context.options.app.name);
  view.add_kinds_of(documents);
  Renders renders{{std::move(documents)}, render_again, traits};
  const auto stabilize = [&](Evidence::Inputs inputs) {
    StableRender stable = stable_render(renders, inputs, false, earlier, context.regenerated, context.options, view);
    mark_secrets(stable.kept, renders, view);
    return stable;
  };
  StableRender stable = stabilize(Evidence::Inputs::unknown);
  if (differs(stable.kept.documents, earlier, true, context.options, view))
    stable = stabilize(Evidence::Inputs::changed);
  return {std::move(stable.kept.documents), {}, std::move(stable.findings)};
}

}  // namespace davit::chart
