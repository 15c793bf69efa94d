// Renders a chart as `helm upgrade` would for this cluster and this app's history, but the same inputs give no change.
#pragma once

#include "chart/chart.hpp"
#include "chart/earlier_release.hpp"

namespace davit::chart {

// What a render is for.
struct Context {
  const plan::Options& options;
  const std::vector<std::string>& regenerated;
  const Objects& other_documents;  // Of the same app.
  // Its kinds, and the record of the app whose release this is. Without a version, there is no cluster.
  plan::ClusterState cluster;
  const std::optional<state::Input>& stored;  // The input of that app's last deploy.
  std::shared_ptr<const plan::StackObjects> stack_objects;
  Read read;
};

struct Rendered {
  Objects documents;
  std::optional<state::RenderedChart> chart;  // Only for a deploy to a cluster.
  plan::Findings findings;
  std::string notes;
};

// Helm does not run if the last revision has the answer.
Rendered render(const Chart& chart, const Context& context);

// Whether rendering again would give nothing else than `documents`, which `rendered` describes.
bool is_current(const state::RenderedChart& rendered, const Objects& documents, const Context& context,
                const Chart& chart);

// For another program that renders charts, as kustomize can. `render_again` gives the same documents anew.
Rendered with_kept_values(Objects documents, const std::function<Objects()>& render_again, const Traits& traits,
                          const Context& context);

}  // namespace davit::chart
