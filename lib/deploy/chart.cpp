#include "deploy/chart.hpp"

#include <future>

#include "base/text.hpp"
#include "deploy/random_values.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/field_tree.hpp"
#include "migrate/helm_takeover.hpp"
#include "source/load.hpp"

namespace davit::deploy {
namespace {

using plan::Code;
using source::Chart;
using source::Release;

std::string how_to_export(const Release& release) {
  return fmt::format(
      "Export them, and pass --values {0}-helm-values.yaml, or list that in a stack's helm.values:\nhelm get values "
      "{0} -n {1} -o yaml > {0}-helm-values.yaml",
      release.name, release.ns);
}

// Rendering without them would put the chart's defaults in their place.
void require_values(const migrate::HelmRelease& helm, const Release& release) {
  if (!helm.error && helm.values.empty()) return;
  throw Error(helm.error ? "cannot tell whether the Helm release has values of its own: " + helm.error.message
                         : fmt::format("the Helm release {}/{} has values of its own, and none are given", release.ns,
                                       release.name),
              how_to_export(release) + "\nTo do without them, give /dev/null in its place.");
}

// Returns the values of the Helm release that the run takes over, too.
std::pair<Release, Json> release_for(kube::Client* client, const Chart& chart, const plan::Options& options,
                                     const observe::AppState& app) {
  Release release{.name = chart.options.release_name,
                  .ns = options.implied_ns(),
                  .kube_version = app.discovery.git_version,
                  .api_versions = app.discovery.api_versions()};
  if (release.name.empty()) release.name = options.app.has_record() ? options.app.name : chart.name;
  const plan::Settings settings = observe::settings_of(app);
  release.is_upgrade =
      observe::cluster_state_of(app, options.app).record.ever_succeeded || !settings.kapp_label.empty();
  const bool takes_over = options.take_over || options.kapp.override_ownership || !settings.helm_releases.empty();
  if (client == nullptr || options.goal != plan::Goal::deploy || (release.is_upgrade && !takes_over))
    return {release, nullptr};
  const migrate::HelmRelease helm = migrate::find_helm_release(*client, release.ns, release.name);
  release.is_upgrade = release.is_upgrade || helm.exists;
  if (!chart.options.has_values() && (takes_over || (app.record && helm.exists))) require_values(helm, release);
  return {release, helm.values};
}

void warn_of_dropped_values(const Json& of_helm, const Json& given, const Release& release, plan::Findings& findings) {
  std::set<std::string> names;
  const Json tree = kinds::field_tree(of_helm, given,
                                      [](const Json& old, const Json& now) { return !old.is_null() && now.is_null(); });
  for (const FieldPath& field : kinds::fields_of_tree(tree, of_helm)) {
    std::vector<std::string> keys;
    for (auto part = field.begin(); part != field.end() && part->kind == PathPart::Kind::key; ++part)
      keys.push_back(part->key);
    names.insert(join(keys, "."));
  }
  if (names.empty()) return;
  findings.warn(Code::previous_owner, {.message = "the Helm release has values that are not given now: " +
                                                  some_of({names.begin(), names.end()}, 10),
                                       .hint = how_to_export(release)});
}

// Such as policy/v1beta1. Left to itself, Helm would say that the cluster has it.
bool asks_for_removed_api(const Chart& chart, const Release& release) {
  return chart.traits.asks_for_apis && std::ranges::any_of(chart.traits.named_apis, [&](const std::string& api) {
           return split(api, '/').size() == 2 && !kinds::is_custom({group_of(api)}) &&
                  !release.api_versions.contains(api);
         });
}

// Adds the APIs that these objects define. Returns those that are new.
std::set<std::string> add_defined_apis(const Objects& objects, Release& release) {
  Discovery defined;
  kinds::add_defined_kinds(defined, objects);
  std::set<std::string> added = defined.api_versions();
  std::erase_if(added, [&](const std::string& api) { return !release.api_versions.insert(api).second; });
  return added;
}

void report_without_cluster(const Chart& chart, const Release& release, const std::string& why,
                            plan::Findings& findings) {
  const Location where{chart.options.reference};
  if (!chart.traits.uses_lookup) {
    findings.warn(
        Code::lookup,
        {"Helm could not ask the cluster, so the chart may believe in APIs that have been removed", where, why});
  } else if (!release.is_upgrade) {
    findings.warn(Code::lookup,
                  {"the chart uses lookup, which cannot run, and so finds nothing in this render", where, why});
  } else {
    findings.error(
        Code::lookup,
        {"the chart uses lookup, which cannot run; an upgrade without it could replace passwords and the like", where,
         why});
  }
}

// Settles `release`, so that rendering it again gives the same.
manifest::Loaded render_first(kube::Client* client, const Chart& chart, const std::set<std::string>& coming_apis,
                              Release& release, Request& request) {
  std::set<std::string> added = add_defined_apis(request.documents, release);
  added.insert(coming_apis.begin(), coming_apis.end());
  release.api_versions.insert(coming_apis.begin(), coming_apis.end());
  const auto is_asked_for = [&](const std::string& api) {
    return chart.traits.asks_for_apis && chart.traits.named_apis.contains(api);
  };
  const bool wants_cluster = chart.traits.uses_lookup || (client != nullptr && asks_for_removed_api(chart, release));
  std::string obstacle = "No cluster was asked.";
  if (wants_cluster && client != nullptr) {
    release.kubeconfig = client->cluster().kubeconfig();
    try {
      manifest::Loaded loaded = source::render(chart, release);
      added.merge(add_defined_apis(loaded.objects, release));
      if (std::ranges::none_of(added, is_asked_for)) return loaded;
      obstacle = "Helm would not see the CRDs that this run brings.";
    } catch (const source::ProgramFailed& error) {
      // That is the chart's own `fail` or `required`, which may well be about what it has looked up.
      if (contains(error.what(), "execution error at") && chart.traits.uses_lookup) throw;
      obstacle = error.what();
    }
    release.kubeconfig.clear();
  }
  manifest::Loaded loaded = source::render(chart, release);
  std::set<std::string> own = add_defined_apis(loaded.objects, release);
  if (!own.empty() && chart.traits.asks_for_apis) loaded = source::render(chart, release);
  if (release.is_upgrade && !(added.empty() && own.empty())) {
    obstacle += "\nApply the new CRDs first, as with kubectl apply --server-side; davit render prints them.";
  }
  if (wants_cluster && !coming_apis.empty() && own.empty() && client != nullptr) {
    request.findings.note(Code::lookup, "The chart is rendered again at its turn, when its lookup can run.");
  } else if (wants_cluster) {
    report_without_cluster(chart, release, obstacle, request.findings);
  }
  return loaded;
}

state::RenderedChart describe(const Chart& chart, const std::optional<state::Input>& stored) {
  state::RenderedChart described{chart.name, chart.version, chart.digest, chart.values_digest};
  const bool is_known = stored && stored->chart && stored->chart->values_digest == chart.values_digest;
  described.values = is_known ? stored->chart->values : source::merged_values(chart);
  described.secret_fields = chart.mask().fields_with_secrets(described.values);
  return described;
}

// Then nothing in it is random, and a second render would show nothing.
bool is_as_stored(Objects documents, const Objects& rendered, const std::optional<state::Input>& stored) {
  append(documents, rendered);
  source::name_hooks(documents);
  return stored && std::ranges::equal(documents, stored->documents, {}, &Object::body, &Object::body);
}

}  // namespace

void add_chart(kube::Client* client, ChartRequest& wanted, observe::AppState& app, Request& request) {
  const Chart& chart = *wanted.chart;
  const plan::Options& options = request.options;
  Json helm_values;
  std::tie(wanted.release, helm_values) = release_for(client, chart, options, app);
  // It asks the client only for its kubeconfig.
  auto rendering = std::async(std::launch::async,
                              [&] { return render_first(client, chart, wanted.coming_apis, wanted.release, request); });
  if (client != nullptr && options.goal == plan::Goal::deploy) observe::last_input(*client, app);
  manifest::Loaded loaded = rendering.get();
  for (Diagnostic& each : loaded.warnings) request.findings.warn(Code::renderer, std::move(each));
  if (options.goal != plan::Goal::deploy) {
    std::erase_if(loaded.objects, [](const Object& each) { return each.annotations().contains(chart_crd_annotation); });
  } else if (client != nullptr) {
    for (const Json& each : chart.secret_values) client->secrets().learn_value(each);
    const std::optional<state::Input>& stored = observe::last_input(*client, app);
    request.chart = describe(chart, stored);
    if (options.take_over) warn_of_dropped_values(helm_values, request.chart->values, wanted.release, request.findings);
    const std::vector<diff::UnstableField> fields =
        (!chart.traits.may_vary && !wanted.release.is_upgrade) ||
                is_as_stored(request.documents, loaded.objects, stored)
            ? std::vector<diff::UnstableField>{}
            : diff::unstable_fields(loaded.objects, source::render(chart, wanted.release).objects);
    wanted.has_unstable_values = !fields.empty();
    loaded.objects = with_kept_values(*client, std::move(loaded.objects), fields, wanted, app, request);
  }
  append(request.documents, std::move(loaded.objects));
  if (request.documents.empty() && !options.kapp.allow_empty) {
    throw Error("with these values, the chart gives no objects", "To remove an app, use davit delete.",
                {chart.options.reference});
  }
}

std::string notes_of(kube::Client& client, const ChartRequest& rendered) {
  const Chart& chart = *rendered.chart;
  if (!chart.traits.has_notes) return {};
  Release release = rendered.release;
  // Only by asking does Helm know the cluster here, and by now that has all the chart's kinds.
  if (chart.traits.uses_lookup || chart.traits.asks_for_apis) release.kubeconfig = client.cluster().kubeconfig();
  std::vector<std::string> lines = split(trim(source::notes_of(chart, release)), '\n');
  // A value that they make up is not the one that was deployed.
  if (rendered.has_unstable_values) {
    const std::vector<std::string> again = split(trim(source::notes_of(chart, release)), '\n');
    for (std::string& line : lines) line = is_among(line, again) ? line : "(a line that differs on every render)";
  }
  return join(lines, "\n");
}

}  // namespace davit::deploy
