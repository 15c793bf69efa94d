#include "deploy/sources.hpp"

#include <fmt/core.h>

#include "base/containers.hpp"
#include "source/load.hpp"

namespace davit::deploy {
namespace {

// A chart applies the patches to each of its renders.
Objects patched(Objects objects, const source::Inputs& inputs) {
  if (!inputs.has_manifests()) return objects;
  const source::Patches patches(inputs);
  source::Patched result = patches.apply(std::move(objects));
  patches.require_matched(result.matched);
  return std::move(result.objects);
}

}  // namespace

Sources load_sources(const source::Inputs& inputs, bool allow_empty, const std::function<void()>& meanwhile) {
  Sources sources{.regenerated = inputs.regenerated};
  const source::ChartOptions& given = inputs.chart;
  if (!given.reference.empty()) sources.chart = std::make_shared<chart::Chart>(chart::load_chart(inputs));
  manifest::Loaded loaded = source::load(inputs, allow_empty, meanwhile);
  sources.documents = patched(std::move(loaded.objects), inputs);
  sources.warnings = std::move(loaded.warnings);
  if (std::error_code ignored; !given.version.empty() && given.repository.empty() && sources.chart &&
                               std::filesystem::exists(given.reference, ignored)) {
    const Json version = at(metadata_of(*sources.chart), "version");
    if (version != given.version)
      sources.warnings.push_back(
          {fmt::format("--chart-version has no effect on a chart on this machine, which is {}", bare_text(version))});
  }
  if (std::ranges::any_of(inputs.kustomize_options,
                          [](const std::string& each) { return each.starts_with("--enable-helm"); })) {
    sources.traits = chart::traits_of_kustomizations(inputs.kustomizations);
    source::Inputs again = inputs;
    again.files.clear();
    sources.render_again = [again] { return patched(source::load(again, true).objects, again); };
  }
  return sources;
}

}  // namespace davit::deploy
