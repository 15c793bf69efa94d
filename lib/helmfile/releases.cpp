#include "helmfile/releases.hpp"

#include "base/text.hpp"
#include "helmfile/charts.hpp"
#include "helmfile/keys.hpp"
#include "helmfile/values.hpp"
#include "source/files.hpp"

namespace davit::helmfile {
namespace {

// A need is [[CONTEXT/]NAMESPACE/]NAME. Without a namespace, it is the release's own, or else the only one of that
// name.
std::optional<std::size_t> position_of(const std::string& need, const Release& from, const std::vector<Release>& all) {
  const std::vector<std::string> parts = split(need, '/');
  const std::string& ns = parts.size() > 1 ? parts[parts.size() - 2] : from.name.ns;
  std::vector<std::size_t> namesakes;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (all[index].name.name == parts.back()) namesakes.push_back(index);
  }
  std::ranges::stable_partition(namesakes, [&](std::size_t index) { return all[index].is_enabled; });
  const auto found = std::ranges::find(namesakes, ns, [&](std::size_t index) { return all[index].name.ns; });
  if (found != namesakes.end()) return *found;
  return namesakes.size() == 1 && (parts.size() == 1 || all[namesakes.front()].name.ns.empty())
             ? std::optional(namesakes.front())
             : std::nullopt;
}

// `all` has the releases of `written`, in the same positions.
void add_needs(const std::vector<Wanted>& written, std::vector<Release>& all, Diagnostics& problems) {
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (!all[index].is_enabled || !all[index].is_installed) continue;
    for (const std::string& need : texts_at(*written[index].release, "needs")) {
      if (const std::optional<std::size_t> position = position_of(need, all[index], all)) {
        all[index].needs.push_back(*position);
      } else {
        problems.push_back(problem_of(*written[index].state, *written[index].release,
                                      "needs " + need + ", and there is no such release"));
      }
    }
  }
}

// helmfile pulls OCI charts as it evaluates, without first logging in to their registries.
std::vector<State> states_of(const Helmfile& helmfile, const std::filesystem::path& scratch) {
  try {
    return build(helmfile, {}, scratch);
  } catch (const source::ProgramFailed& error) {
    if (!contains(error.problems().front().hint, "oci://")) throw;
  }
  run(helmfile, {"repos"}, scratch);
  return build(helmfile, {}, scratch);
}

// A chart that helmfile has made has its patches in it already.
void add_charts(std::vector<Wanted>& wanted, const Helmfile& helmfile,
                const std::shared_ptr<const source::TemporaryFolder>& scratch) {
  if (std::ranges::any_of(wanted, [](const Wanted& each) { return needs_login(*each.state, *each.release); }))
    run(helmfile, {"repos"}, scratch->path());
  for (Wanted& each : wanted) {
    source::ChartOptions& chart = each.inputs->chart = chart_of(*each.state, *each.release);
    if (!needs_building(*each.state, *each.release)) continue;
    chart.reference = text_at(*each.release, "chartPath");
    if (chart.reference.empty())
      throw Error(Diagnostics{problem_of(*each.state, *each.release, "has no chart, and helmfile has not made one",
                                         "Make it an app, with files or kustomize.")});
    chart.version.clear();
    chart.temporary_folder = scratch;
    each.with_patches = !std::filesystem::exists(chart.reference + "/files/templates") ||
                        !chart.reference.starts_with(scratch->path().string());
  }
}

}  // namespace

std::vector<Release> releases_of(const Helmfile& helmfile) {
  if (std::error_code ignored; !std::filesystem::exists(helmfile.file, ignored))
    throw Error("there is no such file", "", {helmfile.file});
  const auto scratch = std::make_shared<const source::TemporaryFolder>("/dev/shm");
  const std::vector<State> states = states_of(helmfile, scratch->path());
  std::vector<Release> all;
  std::vector<Wanted> written;
  Diagnostics problems;
  for (std::size_t turn = 0; turn < states.size(); ++turn) {
    const State& state = states[turn];
    append(problems, refusals_of(state));
    for (const Json& each : list_at(state.body, "releases")) {
      written.push_back({&state, &each});
      all.push_back({.name = {text_at(each, "namespace"), text_at(each, "name")},
                     .file = state.resolve(state.file),
                     .turn = turn,
                     .is_enabled = is_enabled(state, each),
                     .is_installed = at(each, "installed") != false,
                     .labels = at(each, "labels"),
                     .context = context_of(state, each, helmfile.environment),
                     .options = options_of(state, each),
                     .refusals = refusals_of(state, each,
                                             needs_building(state, each) && !contains(text_at(each, "chart"), "::"))});
    }
  }
  add_needs(written, all, problems);
  // A release that is to be deleted has no app that could fail in its place.
  const auto stops_all = [](const Release& each) { return !each.is_installed && !each.refusals.empty(); };
  if (!problems.empty() || std::ranges::any_of(all, stops_all)) {
    for (const Release& each : all) append(problems, each.refusals);
    throw Error(std::move(problems));
  }
  std::vector<Wanted> wanted;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (all[index].is_enabled && all[index].is_installed && all[index].refusals.empty())
      wanted.push_back({written[index].state, written[index].release, &all[index].inputs});
  }
  add_charts(wanted, helmfile, scratch);
  add_values(wanted, Secrets(states, helmfile), helmfile);
  return all;
}

}  // namespace davit::helmfile
