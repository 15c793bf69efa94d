#include "helmfile/charts.hpp"

#include "base/text.hpp"
#include "helmfile/keys.hpp"

namespace davit::helmfile {
namespace {

const std::string& reference_of(const Json& release) {
  return text_at(release, has(release, "chart") ? "chart" : "directory");
}

bool is_local(const State& state, const Json& release) {
  const std::string& chart = reference_of(release);
  std::error_code ignored;
  return chart.starts_with('.') || chart.starts_with('/') || std::filesystem::exists(state.resolve(chart), ignored);
}

// Null if the state does not name it. It may still be one that Helm knows.
const Json& repository_of(const State& state, const Json& release) {
  for (const Json& each : list_at(state.body, "repositories")) {
    if (reference_of(release).starts_with(text_at(each, "name") + "/") && !is_local(state, release)) return each;
  }
  return null_json;
}

}  // namespace

bool needs_building(const State& state, const Json& release) {
  const std::string& chart = reference_of(release);
  const std::filesystem::path folder = state.resolve(chart);
  std::error_code ignored;
  return contains(chart, "::") || true_at(release, "forceGoGetter") ||
         (std::filesystem::is_directory(folder, ignored) && !std::filesystem::exists(folder / "Chart.yaml", ignored));
}

bool needs_login(const State& state, const Json& release) {
  return std::ranges::any_of(keys_of_either(repository_of(state, release), {}), [](const std::string& key) {
    return !is_among(key, {"name", "url", "oci", "plainHttp"});
  });
}

source::ChartOptions chart_of(const State& state, const Json& release) {
  const Json& repository = repository_of(state, release);
  source::ChartOptions chart{
      .reference = reference_of(release),
      .release_name = text_at(release, "name"),
      .plain_http = setting_of(state, release, "plainHttp") == true || true_at(repository, "plainHttp"),
      .skip_crds = setting_of(state, release, "skipCRDs") == true,
      .skip_schema_validation = setting_of(state, release, "skipSchemaValidation") == true};
  if (is_local(state, release)) {
    chart.reference = std::filesystem::path(".") / state.resolve(chart.reference);
    return chart;
  }
  chart.version = text_at(release, "version");
  if (chart.version.empty() && setting_of(state, release, "devel") == true) chart.version = ">0.0.0-0";
  if (repository.is_null()) return chart;
  const std::string name = chart.reference.substr(text_at(repository, "name").size() + 1);
  const std::string& url = text_at(repository, "url");
  if (true_at(repository, "oci")) {
    chart.reference = (url.starts_with("oci://") ? "" : "oci://") + url + (url.ends_with('/') ? "" : "/") + name;
  } else if (!needs_login(state, release)) {
    chart.reference = name;
    chart.repository = url;
  }
  return chart;
}

}  // namespace davit::helmfile
