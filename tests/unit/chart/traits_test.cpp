#include "chart/traits.hpp"

#include <doctest/doctest.h>

namespace davit::test {
namespace {

chart::Traits traits_of(const std::string& text) {
  chart::Traits traits;
  traits.learn(text);
  return traits;
}

TEST_SUITE_BEGIN("traits");

TEST_CASE("a chart that spells its APIs out depends on their groups alone") {
  const chart::Traits traits = traits_of(R"(
    {{ if and (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1/PodMonitor") .Capabilities.KubeVersion.Minor }}
    {{ $old := (lookup "v1" "Secret" .Release.Namespace "login").data }}
    requiredDropCapabilities: [ALL])");
  for (const char* api : {"monitoring.coreos.com", "monitoring.coreos.com/v1", "v1/Secret"})
    CHECK_MESSAGE(traits.may_ask_for(api), api);
  for (const char* api : {"example.com/v1", "coreos.com", "apps/v1"}) CHECK_FALSE_MESSAGE(traits.may_ask_for(api), api);
  CHECK_FALSE(traits_of("replicas: {{ .Values.replicas }}").may_ask_for("v1"));
}

TEST_CASE("any other use of the capabilities, or of lookup, may depend on every API") {
  for (const std::string text :
       {"{{ .Capabilities.APIVersions.Has .Values.api }}", R"({{ .Capabilities.APIVersions.Has "%s/v1" }})",
        R"({{ .Capabilities.APIVersions.Has (printf "%s/v1" .Values.group) }})",
        "{{ range .Capabilities.APIVersions }}", "{{ toYaml $.Capabilities }}", "{{ with .Capabilities }}",
        R"({{ index . "Capabilities" }})", R"({{ lookup $api "Thing" "" "" }})", "{{ lookup `v1` `Secret` `` `` }}",
        R"({{ $a := lookup "v1" "Secret" "" "" }}{{ lookup $api "Thing" "" "" }})"})
    CHECK_MESSAGE(traits_of(text).may_ask_for("example.com/v1"), text);
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
