#include "chart/unused_values.hpp"

#include <doctest/doctest.h>

#include "base/text.hpp"
#include "support/manifests.hpp"

namespace davit::test {
namespace {

std::string undeclared_in(const std::string& values) {
  static const std::string text = R"(
    replicas: {{ .Values.replicaCount }}
    image: {{ .Values.image.tag }} {{ .Values.service.port }}
    {{ if .Values.debug }}{{ .Values.debugLevel }}{{ index .Values.image "digest" }}{{ end }}
    {{ with .Values.service }}{{ .nodePort }}{{ end }}
    {{- if .Values.off }}{{ toYaml .Values.env | nindent 4 }}{{ end }})";
  const Json defaults = yaml("{replicaCount: 1, image: {tag: a}, service: {port: 1}, labels: {}, env: {LEVEL_1: a}}");
  const Json metadata = yaml("dependencies: [{name: redis, alias: cache}]");
  const auto found =
      chart::undeclared_values(yaml(values), defaults, metadata, []() -> const std::string& { return text; });
  return join(mapped(found, [](const FieldPath& path) { return join(mapped(path, &PathPart::key), "."); }), " ");
}

TEST_SUITE_BEGIN("unused_values");

TEST_CASE("a key that neither the defaults nor a template has is undeclared, also in the wrong place") {
  CHECK(undeclared_in("{replicaCuont: 3, image: {tga: b}, service: {prot: 2}}") ==
        "image.tga replicaCuont service.prot");
  CHECK(undeclared_in("{replicas: 3, tag: b, image: {port: 1}}") == "image.port replicas tag");
}

TEST_CASE("free-form maps, keys that a template reads, globals, subcharts and anchors are no mistakes") {
  CHECK(undeclared_in(
            "{labels: {a: b}, env: {LEVEL_2: b}, debugLevel: 1, image: {digest: d}, service: {nodePort: 1, other: 1}, "
            "global: {a: b}, cache: {a: b}, x-shared: {a: b}, removed: null}")
            .empty());
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
