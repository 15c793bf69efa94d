// The checks of a plan, on public manifest sets. The cases run in order, and the first needs an empty cluster.
// DAVIT_SCHEMA_SEEDS says how many resources are mutated.
#include <random>

#include <fmt/core.h>

#include "base/environment.hpp"
#include "kinds/crd.hpp"
#include "kinds/names.hpp"
#include "kube/requests.hpp"
#include "manifest/yaml_writer.hpp"
#include "object/field_path.hpp"
#include "schema/constraints.hpp"
#include "support/documents.hpp"

namespace davit::test {
namespace {

std::string as_documents(const Objects& all) {
  std::string text;
  for (const Object& each : all) text += "---\n" + manifest::to_yaml_safe_json(each.body()) + "\n";
  return text;
}

// Misspells a field of the first object of a kind. Returns what davit is to say, or nothing if there is no such object.
std::string plant_typo(Objects& all, const std::string& kind, const std::string& parent, const std::string& key) {
  const auto found = std::ranges::find(all, kind, [](const Object& each) { return each.id().kind; });
  if (found == all.end()) return {};
  const std::string typo = key.substr(0, 2) + key.substr(3);
  found->edit([&](Json& body) {
    const FieldPath path = expand(body, field_path(parent)).front();
    set_field(body, path / typo, value_at(body, path / key));
    erase_field(body, path / key);
  });
  return typo + ": unknown field\n  Did you mean " + key + "?";
}

// Makes random changes to a resource, many of them in fields that only its schema has.
class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  void mutate(Json& value, const Json& schema) {
    const Json& properties = at(schema, "properties");
    if (value.is_object() && !value.empty() && one_in(8)) {
      const std::string key = pick(value).key();
      if (one_in(2)) value[key + "x"] = value[key];
      value.erase(key);
    } else if (value.is_object() && !properties.empty() && (value.empty() || one_in(3))) {
      const auto field = pick(properties);
      value[field.key()] = example(*field, 0);
    } else if (value.is_array() && !value.empty() && one_in(6)) {
      value.push_back(Json(value.front()));
    } else if (value.is_structured() && !value.empty() && !one_in(12)) {
      const auto child = pick(value);
      mutate(*child, value.is_array() ? at(schema, "items") : member(properties, child.key()));
    } else {
      value = example(schema, 0);
    }
  }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }

  template <class Collection>
  auto pick(Collection& collection) -> decltype(collection.begin()) {
    return std::next(collection.begin(), static_cast<std::ptrdiff_t>(random_() % collection.size()));
  }

  Json example(const Json& schema, int depth) {
    static const Json anything =
        yaml("[null, true, 0, -1, 1.5, 70000, '', a, 5s, 1Gi, 'https://a.test', é, [], {}, [a, a], {a: b}]");
    static const Json texts = yaml("['', a, 5s, 1Gi, 'https://a.test', 'A b', /a]");
    static const Json numbers = yaml("[0, 1, -1, 100, 70000]");
    const std::string& type = text_at(schema, "type");
    if (one_in(10) || type.empty()) return *pick(anything);
    if (has(schema, "enum") && !one_in(3)) return *pick(at(schema, "enum"));
    if (type == "string") return *pick(texts);
    if (type == "boolean") return true;
    if (type == "array") return one_in(5) ? Json::array() : Json::array({example(at(schema, "items"), depth + 1)});
    if (type != "object") return *pick(numbers);
    Json map = Json::object();
    for_each_member(schema, "properties", [&](const std::string& key, const Json& its) {
      const bool is_required = is_among(key, texts_at(schema, "required"));
      if (is_required ? !one_in(10) : depth < 2 && one_in(6)) map[key] = example(its, depth + 1);
    });
    return map;
  }

  std::mt19937 random_;
};

// Every version label, three images and one role.
void upgrade(Json& body) {
  const Json flat = body.flatten();
  for (const auto& [pointer, value] : flat.items()) {
    const bool is_image = pointer == "/spec/template/spec/containers/0/image" &&
                          is_among(text_at(body, "metadata.name"), {"grafana", "node-exporter", "kube-state-metrics"});
    if (is_image || pointer.ends_with("/labels/app.kubernetes.io~1version"))
      body[Json::json_pointer(pointer)] = text_of(value) + "1";
  }
  if (text_at(body, "kind") == "ClusterRole" && text_at(body, "metadata.name") == "prometheus-k8s") {
    body["rules"].insert(body["rules"].begin(), yaml("{apiGroups: [''], resources: [secrets], verbs: [list]}"));
  }
}

TEST_SUITE_BEGIN("real_checks");

TEST_CASE("on an empty cluster, a clean set draws no error, and a planted typo is found with nothing written") {
  if (public_manifests("pulsar").empty()) return;
  Cluster& cluster = Cluster::shared();
  cluster.audit();
  for (const std::string name :
       {"ingress-nginx", "kube-prometheus", "olm-v1", "online-boutique", "pulsar", "pulsar-psp"}) {
    CAPTURE(name);
    Objects all = objects_at(public_manifests(name));
    append(all, objects(name_space("pulsar") + name_space("fresh")));
    const std::string flags = " -a app -n fresh --skip-unserved -f -";
    const Ran clean = cluster.davit(
        "diff -c=false --fail-on missing-reference,pods-refused,quota,unschedulable" + flags, as_documents(all));
    CHECK(exited(clean));
    CHECK(omits(clean.out, "not checked yet"));

    // A set that has no workload or no custom resource is lent one.
    append(all,
           objects(workload("lent") + versioned_definition("Lent", {{"v1", "properties: {size: {type: integer}}"}}) +
                   custom("Lent", "a", "size: 1")));
    const Words expected{plant_typo(all, "Deployment", "spec.template.spec.containers[]", "image"),
                         plant_typo(all, "ServiceMonitor", "spec", "endpoints"),
                         plant_typo(all, "ClusterExtension", "spec", "source"),
                         plant_typo(all, "Lent", "spec", "size")};
    const Ran mistyped = cluster.davit("deploy -y" + flags, as_documents(all));
    for (const std::string& each : expected) CHECK(refused(mistyped, {each}));
  }
  CHECK(cluster.audit().writes().empty());
}

TEST_CASE("in a restricted Namespace, kube-prometheus is refused for node-exporter, be the Namespace new or not") {
  if (public_manifests("kube-prometheus").empty()) return;
  Cluster& cluster = Cluster::shared();
  Objects all = objects_at(public_manifests("kube-prometheus"));
  std::erase_if(all, [](const Object& each) { return each.is(kinds::name_space); });
  const std::string restricted = name_space("monitoring, labels: {pod-security.kubernetes.io/enforce: restricted}");
  const auto refusals = [&](const std::string& more) {
    const Ran ran = cluster.davit("deploy -y -o json -a app -n default -f -", as_documents(all) + more);
    CHECK(fails_with(ran, "pods-refused DaemonSet/node-exporter", {"hostNetwork"}));
    return filtered(findings_of(ran), [](const std::string& label) { return contains(label, "pods-refused"); });
  };
  const FindingLabels by_davit = refusals(restricted);
  cluster.create_namespace("monitoring");
  cluster.apply(restricted);
  CHECK(refusals("") == by_davit);
  CHECK(cluster.audit().writes().empty());
  cluster.kubectl("delete namespace/monitoring");
}

TEST_CASE("an upgrade of kube-prometheus fits one screen, and names all that changes") {
  if (public_manifests("kube-prometheus").empty()) return;
  const Cluster& cluster = Cluster::shared();
  Objects all = objects_at(public_manifests("kube-prometheus"));
  std::erase_if(all, [](const Object& each) { return each.is(kinds::api_service); });
  REQUIRE(exited(cluster.davit("deploy -y --wait=false -a monitoring -n monitoring -f -", as_documents(all))));
  for (Object& each : all) each.edit(upgrade);
  const Folder folder;
  const std::string file = folder.write("next.yaml", as_documents(all));
  const auto asked =
      cluster.start_davit("deploy --color never -a monitoring -n monitoring -f " + file, Process::Input::screen);
  REQUIRE(asked->prints("Continue? [y/N] "));
  const std::string screen = replace_all(asked->so_far().out, "\r", "");
  CAPTURE(screen);
  std::size_t rows = 0;
  for (const std::string& line : split(screen, '\n')) rows += std::max<std::size_t>(1, (line.size() + 79) / 80);
  CHECK(rows <= 24);
  for (const Object& each : all) {
    if (const std::string& version = each.label("app.kubernetes.io/version"); !version.empty())
      CHECK(contains(screen, "-> " + version));
    if (!is_among(each.id().name, {"grafana", "node-exporter", "kube-state-metrics"})) continue;
    for (const Json* image : find_all(each.body(), "spec.template.spec.containers[].image")) {
      if (contains(text_of(*image), each.id().name)) CHECK(contains(screen, text_of(*image)));
    }
  }
  CHECK(contains(screen, "ServiceAccount/prometheus-k8s gains list on secrets cluster-wide"));
}

TEST_CASE("the check of a schema never refuses what the server takes, and finds most of what it refuses") {
  if (public_manifests("olm-v1").empty()) return;
  const Cluster& cluster = Cluster::shared();
  Objects all = objects_at(public_manifests("olm-v1"));
  REQUIRE(exited(cluster.davit("deploy -y --wait=false -a olm -f " + public_manifests("olm-v1"))));
  append(all, objects_at(public_manifests("kube-prometheus")));
  Discovery defined;
  kinds::add_defined_kinds(defined, all);
  std::map<std::string, Objects> by_kind;
  for (const Object& each : all) {
    if (defined.preferred(each.id().group_kind()) != nullptr) by_kind[each.id().kind].push_back(each);
  }

  kube::Client client(std::make_shared<kube::Cluster>(kube::load_config({.kubeconfig = cluster.path("kubeconfig")})));
  kube::Batch batch(client);
  std::map<std::string, int> tally;
  const auto count = static_cast<unsigned>(parse_integer(environment("DAVIT_SCHEMA_SEEDS")).value_or(400));
  for (unsigned seed = 1; seed <= count; ++seed) {
    const Objects& samples = std::next(by_kind.begin(), static_cast<std::ptrdiff_t>(seed % by_kind.size()))->second;
    Object resource = samples[seed / by_kind.size() % samples.size()];
    const ApiResource& api = *defined.find(resource.id().group_kind(), version_of(resource.api_version()));
    const Json& schema = kinds::schema_of(*std::ranges::find(all, kinds::definition_id(api), &Object::id), api.version);
    resource.edit([&](Json& body) {
      body["metadata"]["name"] = "mutated";
      Mutator(seed).mutate(body["spec"], at(schema, "properties.spec"));
    });
    const schema::Shaped shaped = schema::shape(resource, schema);
    FieldErrors errors = schema::broken_constraints(shaped, schema);
    append(errors, shaped.errors);
    batch.send(kube::as_dry_run(kube::apply(api, resource.body(), "", kube::Detail::metadata)),
               [&tally, errors, seed](const kube::Reply& reply) {
                 CAPTURE(seed);
                 if (!errors.empty()) CHECK_MESSAGE(reply.error.is(Reason::invalid), errors.front().message);
                 if (!reply.error) ++tally["taken"];
                 if (reply.error) ++tally[errors.empty() ? "missed" : "found"];
               });
  }
  batch.wait();
  MESSAGE(fmt::format("the server took {}; of the others davit found {} and missed {}", tally["taken"], tally["found"],
                      tally["missed"]));
  CHECK(tally["taken"] > static_cast<int>(count / 5));
  CHECK(tally["found"] > 2 * tally["missed"]);
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
