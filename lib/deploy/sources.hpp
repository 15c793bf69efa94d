// Reads an app's sources, as far as that needs no cluster.
#pragma once

#include "chart/chart.hpp"
#include "manifest/objects.hpp"

namespace davit::deploy {

struct Sources {
  Objects documents;
  Diagnostics warnings;
  std::shared_ptr<const chart::Chart> chart;  // It is rendered once the app's state is known.
  std::function<Objects()> render_again;      // Set if `documents` may have random values.
  chart::Traits traits;                       // Of the charts in such documents.
  std::vector<std::string> regenerated;
};

// Parses while `meanwhile` runs. See source::load().
Sources load_sources(const source::Inputs& inputs, bool allow_empty, const std::function<void()>& meanwhile = [] {});

}  // namespace davit::deploy
