// From a request's source to its documents, some of which depend on the state of the app.
#pragma once

#include "chart/render.hpp"
#include "deploy/reader.hpp"
#include "deploy/request.hpp"

namespace davit::deploy {

struct Rendered : chart::Rendered {
  std::optional<plan::Placement> placement;  // With which stored hooks were deployed.
  plan::AppRevision of_revision;
};

// Every document has a name. Each render of a chart may give other random values, so `earlier` is given back for as
// long as nothing that it depends on has changed.
Rendered render(Reader& reader, const Request& request, const observe::AppState& app,
                const Rendered* earlier = nullptr);

// Whether the last revision lacks something that a later command would take from it: the chart's version and values, or
// a hook for a delete, a test or a rollback.
bool differs_from_stored(Reader& reader, const state::Input& input, const observe::AppState& app);

// The input of the last deploy, which is read only once. Nothing if it is not stored, or the caller may not read it.
const std::optional<state::Input>& last_input(Reader& reader, const observe::AppState& app);

}  // namespace davit::deploy
