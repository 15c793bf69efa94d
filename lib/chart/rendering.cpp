#include "chart/rendering.hpp"

namespace davit::chart {

Json encode(const Rendering& rendering) {
  Json stored = {{"inputs", rendering.inputs},       {"environment", rendering.environment},
                 {"helm", rendering.helm},           {"revision", rendering.revision},
                 {"templates", rendering.templates}, {"renew-at", rendering.renew_at}};
  for (const auto& [query, result] : rendering.lookups) {
    stored["lookups"].push_back({{"group", query.kind.group},
                                 {"version", query.version},
                                 {"kind", query.kind.kind},
                                 {"namespace", query.ns},
                                 {"name", query.name},
                                 {"digest", result.digest},
                                 {"own", result.is_own}});
  }
  for (const auto& [object, field, value, rendered] : rendering.generated)
    stored["generated"].push_back({{"object", object}, {"field", field}, {"value", value}, {"rendered", rendered}});
  return stored;
}

std::optional<Rendering> decode_rendering(const Json& stored) {
  if (!stored.is_object()) return std::nullopt;
  Rendering rendering{.inputs = text_at(stored, "inputs"),
                      .environment = text_at(stored, "environment"),
                      .helm = text_at(stored, "helm"),
                      .revision = int_at(stored, "revision"),
                      .templates = texts_at(stored, "templates"),
                      .renew_at = text_at(stored, "renew-at")};
  for (const Json& each : list_at(stored, "lookups")) {
    rendering.lookups[{.kind = {text_at(each, "group"), text_at(each, "kind")},
                       .ns = text_at(each, "namespace"),
                       .name = text_at(each, "name"),
                       .whole = true,
                       .version = text_at(each, "version")}] = {text_at(each, "digest"), true_at(each, "own")};
  }
  for (const Json& each : list_at(stored, "generated"))
    rendering.generated.push_back(
        {text_at(each, "object"), text_at(each, "field"), text_at(each, "value"), text_at(each, "rendered")});
  return rendering;
}

}  // namespace davit::chart
