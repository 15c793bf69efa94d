// The Secret in which Helm keeps a revision of a release, as davit writes it to hand an app over.
#pragma once

#include "chart/earlier_release.hpp"

namespace davit::chart {

// `documents` are the release's objects and hooks, each with its template as its source.
Object helm_record(const AppName& release, std::int64_t revision, const state::RenderedChart& chart,
                   const Objects& documents, Timestamp time, const std::string& description);

}  // namespace davit::chart
