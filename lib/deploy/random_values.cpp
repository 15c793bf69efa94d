#include "deploy/random_values.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/policies.hpp"
#include "observe/lookups.hpp"
#include "observe/reads.hpp"
#include "plan/kept_values.hpp"

namespace davit::deploy {
namespace {

using plan::Code;
using plan::EarlierVersions;

std::string kind_and_name(const Object& object) { return object.id().str(object.id().ns); }

void read_live_versions(kube::Client& client, const Objects& rendered, const std::set<std::size_t>& unstable,
                        const Discovery& discovery, Request& request, std::vector<EarlierVersions>& earlier) {
  std::map<std::size_t, plan::Lookup> lookups;
  for (const std::size_t index : unstable) {
    ObjectId id = rendered[index].id();
    const ApiResource* resource = discovery.find(id.group_kind(), version_of(rendered[index].api_version()));
    if (resource == nullptr) resource = discovery.preferred(id.group_kind());
    if (resource == nullptr || id.name.empty()) continue;
    id.ns = resource->namespaced ? plan::destination(request.options, id.ns) : "";
    if (resource->namespaced != id.ns.empty()) lookups[index] = {id, *resource, true, id.is(kinds::secret)};
  }
  plan::ClusterState cluster;
  cluster.ask(values_of(lookups));
  observe::read(client, cluster);
  for (const auto& [index, lookup] : lookups) {
    if (const Object* live = cluster.find_staying(lookup.id)) earlier[index].live = *live;
    const auto error = cluster.unreadable.find(lookup.id);
    if (error == cluster.unreadable.end()) continue;
    earlier[index].is_unreadable = true;
    const bool may_go_on = request.options.preview && error->second.is(Reason::denied);
    request.findings.add(may_go_on ? plan::Severity::warning : plan::Severity::error, Code::unreadable, rendered[index],
                         "cannot read it, so its random values are not the live ones: " + error->second.message);
  }
}

std::string flag_for(const Object& object, const diff::UnstableField& field) {
  const std::string name = kind_and_name(object) + ":" + field.name;
  return "--regenerate=" + (name.find_first_of("[ ") == std::string::npos ? name : "'" + name + "'");
}

// A hook that this deploy does not run stays as it is, whatever its manifest says.
bool is_left_alone(const Object& document, const ChartRequest& wanted, const plan::Options& options) {
  const std::optional<plan::Hook> hook = compat::hook_in(document);
  return hook && hook->is_of_deploys() &&
         (!options.runs_hooks || (wanted.release.is_upgrade && !hook->has(plan::HookPhase::upgrade)));
}

void choose_regenerated(const Objects& rendered, const std::vector<diff::UnstableField>& fields,
                        const ChartRequest& wanted, Request& request, std::vector<EarlierVersions>& earlier) {
  for (const std::string& name : wanted.regenerated) {
    std::set<std::string> others;
    std::set<std::size_t> named;
    for (const diff::UnstableField& field : fields) {
      const Object& document = rendered[field.document];
      others.insert(kind_and_name(document) + (contains(name, ":") ? ":" + field.name : ""));
      if (!is_among(lower(name),
                    {"", lower(kind_and_name(document)), lower(kind_and_name(document) + ":" + field.name)}))
        continue;
      const bool is_first = named.insert(field.document).second;
      if (!is_left_alone(document, wanted, request.options)) {
        earlier[field.document].regenerated.insert(field.name);
      } else if (is_first) {
        request.findings.warn(Code::no_effect, document,
                              "--regenerate has no effect on it: it is a hook that this deploy does not run");
      }
    }
    if (!named.empty()) continue;
    const std::string hint = others.empty() ? "What a chart takes from lookup stays for as long as its object does."
                                            : "These have some: " + some_of({others.begin(), others.end()}, 10);
    if (name.empty()) {
      request.findings.warn(
          Code::no_effect,
          {.message = "--regenerate has no effect: no value differs from render to render", .hint = hint});
    } else {
      request.findings.error(Code::invalid_option, {.message = "--regenerate: there is no " + name +
                                                               " with values that differ from render to render",
                                                    .hint = hint});
    }
  }
}

void warn_of_kept(const plan::KeptValues& result, const char* occasion, const ChartRequest& wanted, Request& request) {
  std::map<std::size_t, std::vector<const diff::UnstableField*>> by_document;
  for (const diff::UnstableField* each : result.kept) by_document[each->document].push_back(each);
  for (const auto& [index, fields] : by_document) {
    const Object& object = result.documents[index];
    if (is_left_alone(object, wanted, request.options)) continue;
    std::vector<std::string> names;
    std::ranges::transform(fields, std::back_inserter(names), &diff::UnstableField::name);
    request.findings.warn(Code::kept_values, object,
                          fmt::format("keeps {}, which the chart makes anew in every render", some_of(names, 10)),
                          fmt::format("{} If that should show in {}, replace its value{} {}", occasion,
                                      fields.size() > 1 ? "one of them" : "it",
                                      fields.size() > 1 ? ", as with" : " with", flag_for(object, *fields.front())));
  }
}

}  // namespace

Objects with_kept_values(kube::Client& client, Objects rendered, const std::vector<diff::UnstableField>& fields,
                         const ChartRequest& wanted, observe::AppState& app, Request& request) {
  const std::optional<state::Input>& stored = observe::last_input(client, app);
  std::set<std::size_t> unstable;
  for (const diff::UnstableField& each : fields) unstable.insert(each.document);
  std::vector<EarlierVersions> earlier =
      plan::stored_versions(rendered, fields, stored && !fields.empty() ? stored->documents : Objects());
  choose_regenerated(rendered, fields, wanted, request, earlier);
  if (fields.empty()) return rendered;
  read_live_versions(client, rendered, unstable, app.discovery, request, earlier);

  const state::RenderedChart now = request.chart.value_or(state::RenderedChart{});
  const std::optional<state::RenderedChart> before = stored ? stored->chart : std::nullopt;
  const bool is_known = before.has_value();
  const bool is_new_input = before && (before->digest != now.digest || before->values != now.values);
  plan::KeptValues result = plan::keep_values(std::move(rendered), fields, std::move(earlier), is_new_input);
  if (is_new_input) warn_of_kept(result, "The chart or its values have changed.", wanted, request);
  if (!is_known)
    warn_of_kept(result, "No revision tells whether the chart or its values have changed.", wanted, request);
  for (const diff::UnstableField* each : result.added) {
    request.findings.warn(Code::kept_values, result.documents[each->document],
                          each->name + " gets a new random value, beside others that are kept",
                          "If the chart computes it from one of those, as a hash, they will not match. --regenerate "
                          "makes all of them anew.");
  }
  return std::move(result.documents);
}

}  // namespace davit::deploy
