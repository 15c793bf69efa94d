#include "source/patches.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/field_tree.hpp"
#include "kinds/secrets.hpp"
#include "manifest/reader.hpp"
#include "manifest/yaml_writer.hpp"
#include "object/marks.hpp"
#include "source/files.hpp"
#include "source/kustomize.hpp"
#include "source/sops.hpp"

namespace davit::source {
namespace {

// These stand at the top of an object while kustomize has it, since a patch may replace all its annotations.
constexpr std::string_view position_key = "davitPosition";
std::string match_key(std::size_t patch) { return fmt::format("davitMatch{}", patch); }

// Without a target, kustomize would also ask for the namespace, which a patch seldom has.
Json target_named_by(const Json& patch) {
  const Object named(patch);
  Json target = {{"kind", named.id().kind}, {"name", RE2::QuoteMeta(named.id().name)}};
  if (!named.id().group.empty()) target["group"] = named.id().group;
  if (!named.id().ns.empty()) target["namespace"] = named.id().ns;
  return target;
}

Json target_of(const Patch& patch, const Json& content) {
  if (!content.is_structured()) throw Error("a patch is a map, or a list of operations", "", {patch.name});
  if (!patch.target.is_null()) return patch.target;
  if (text_at(content, "kind").empty() || text_at(content, "metadata.name").empty())
    throw Error("the patch does not say what it is for", "Give it a target.", {patch.name});
  return target_named_by(content);
}

// kustomize asks a patch for these, even where the target decides.
Json with_kind_and_name(Json content) {
  if (!content.is_object()) return content;
  content.emplace("kind", "Any");
  if (!has(content, "metadata.name")) set_field(content, field_path("metadata.name"), "any");
  return content;
}

// The patches that have marked the object, whose marks are removed.
std::set<std::size_t> take_matches(Json& body, std::size_t patches) {
  std::set<std::size_t> matches;
  for (std::size_t index = 0; index < patches; ++index) {
    if (body.erase(match_key(index)) > 0) matches.insert(index);
  }
  return matches;
}

std::vector<Json> secret_values_in(const Object& object) {
  if (!kinds::has_secret_fields(object)) return {};
  return mapped(kinds::secret_fields(object, {}),
                [&](const FieldPath& field) { return value_at(object.body(), field); });
}

bool is_deleting(const Json& patch) { return member(patch, "$patch") == "delete"; }

// kustomize needs a name, and a target may name the namespace.
Json with_identity(const Object& object, const std::string& ns) {
  Json body = object.body();
  remove_source_marks(body);
  if (object.id().name.empty()) body["metadata"]["name"] = text_at(body, "metadata.generateName");
  if (object.id().ns.empty() && !ns.empty()) body["metadata"]["namespace"] = ns;
  return body;
}

Object like_original(Json body, const Object& original, const std::string& ns, kinds::SecretMask& mask) {
  if (original.id().name.empty()) erase_field(body, field_path("metadata.name"));
  if (original.id().ns.empty() && text_at(body, "metadata.namespace") == ns)
    erase_field(body, field_path("metadata.namespace"));
  for (const std::string_view key : {secret_fields_annotation, chart_crd_annotation}) {
    if (original.annotations().contains(key))
      set_field(body, field_path("metadata.annotations") / std::string(key), original.annotation(key));
  }
  kinds::mark_secret_fields(body, mask.fields_with_secrets(body));
  return Object(std::move(body), {original.source().file, original.source().line});
}

}  // namespace

Patches::Patches(const Inputs& inputs) : secrets_(inputs.secrets), ns_(inputs.ns), timeout_(inputs.timeout) {
  for (const Patch& patch : inputs.patches) {
    manifest::Reading reading =
        manifest::read_documents(patch.text ? *patch.text : read_input(patch.name).bytes, patch.name);
    for (Diagnostic& each : reading.problems) each.where.line = patch.text ? 0 : each.where.line;
    throw_if_any(std::move(reading.problems));
    for (const auto& [index, tree] : decrypt(reading.documents, patch.name, Origin::file, timeout_)) {
      const Json& value = reading.documents[index].value;
      for (const FieldPath& field : kinds::fields_of_tree(tree, value)) secrets_.push_back(value_at(value, field));
    }
    std::erase_if(reading.documents, [](const manifest::Document& each) { return each.value.empty(); });
    if (reading.documents.empty()) throw Error("the patch is empty", "", {patch.name});
    for (manifest::Document& each : reading.documents) {
      Json target = target_of(patch, each.value);
      parts_.push_back({patch.name, with_kind_and_name(std::move(each.value)), std::move(target), patch.options});
    }
  }
}

std::vector<Json> Patches::build(const std::string& resources, std::size_t count, const Reword& reword) const {
  Json file = {{"resources", {"objects.yaml"}}};
  for (std::size_t index = 0; index < std::min(count + 1, parts_.size()); ++index) {
    const Part& part = parts_[index];
    const Json mark = {{"op", "add"}, {"path", "/" + match_key(index)}, {"value", true}};
    file["patches"].push_back({{"target", part.target}, {"patch", to_json(Json::array({mark}))}});
    if (index == count) break;
    file["patches"].push_back({{"target", part.target}, {"patch", manifest::to_yaml(part.content)}});
    if (!part.options.is_null()) file["patches"].back()["options"] = part.options;
  }
  // kustomize reads only real files. These are in memory.
  const TemporaryFolder folder("/dev/shm");
  write_private_file(folder.path() / "objects.yaml", resources);
  write_private_file(folder.path() / "kustomization.yaml", manifest::to_yaml(file));
  const std::string& name = parts_[std::max<std::size_t>(count, 1) - 1].name;
  manifest::Reading built =
      manifest::read_documents(run_kustomize(folder.path(), {}, timeout_, name, reword).text, name);
  if (!built.problems.empty()) throw Error("what kustomize makes of this is not valid YAML", "", {name});
  return mapped(built.documents, &manifest::Document::value);
}

void Patches::apply_to(std::vector<std::optional<Object>>& objects, const std::vector<std::size_t>& positions,
                       std::set<std::size_t>& matched, const Reword& reword) const {
  kinds::SecretMask mask;
  kinds::SecretMask of_messages;
  std::vector<Json> secrets = secrets_;
  std::string resources;
  std::map<ObjectId, std::size_t> by_id;
  for (const std::size_t position : positions) {
    const Object object = objects[position].value_or(Object());
    of_messages.learn(object);
    append(secrets, secret_values_in(object));
    Json body = with_identity(object, ns_);
    body[position_key] = by_id[Object(body).id()] = position;
    resources += "---\n" + manifest::to_yaml(body);
  }
  for (const Json& each : secrets) {
    mask.learn_value(each);
    of_messages.learn_value(each);
  }
  for (const Part& part : parts_) of_messages.learn(Object(part.content));
  const auto built_with = [&](std::size_t count) {
    return build(resources, count,
                 [&](const std::string& said) { return of_messages.masked(reword ? reword(said) : said); });
  };
  std::vector<Json> built;
  try {
    built = built_with(parts_.size());
  } catch (const ProgramFailed&) {
    // kustomize does not say which patch it refuses.
    for (std::size_t count = 0; count < parts_.size(); ++count) built_with(count);
    throw;
  }
  const auto position_of = [&](const Json& body) {
    if (const std::int64_t position = int_at(body, position_key, -1);
        std::ranges::binary_search(positions, static_cast<std::size_t>(position)))
      return static_cast<std::size_t>(position);
    if (const std::size_t* position = find_in(by_id, Object(body).id())) return *position;
    throw Error(fmt::format("a patch replaces a whole object by another, {}", Object(body).id().str()),
                "Change its name with the option allowNameChange.", {parts_.back().name});
  };
  std::set<std::size_t> marked;
  for (Json& body : built) {
    const std::size_t position = position_of(body);
    const bool was_replaced = body.erase(position_key) == 0;
    const std::set<std::size_t> matches = take_matches(body, parts_.size());
    marked.insert(matches.begin(), matches.end());
    if (was_replaced || !matches.empty())
      objects[position] = like_original(std::move(body), objects[position].value_or(Object()), ns_, mask);
  }
  // An object that a patch deletes or replaces whole has lost its marks, so kustomize is stopped before that patch.
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    if (marked.contains(index) && !is_deleting(parts_[index].content)) continue;
    for (const Json& body : built_with(index)) {
      if (!body.contains(match_key(index))) continue;
      marked.insert(index);
      if (is_deleting(parts_[index].content)) objects[position_of(body)].reset();
    }
  }
  matched.merge(marked);
}

Patched Patches::apply(Objects objects, const Reword& reword) const {
  if (parts_.empty()) return {std::move(objects)};
  // kustomize takes each name once, and a chart may have an object as a hook too.
  std::vector<std::vector<std::size_t>> rounds;
  std::map<ObjectId, std::size_t> counts;
  for (std::size_t position = 0; position < objects.size(); ++position) {
    const std::size_t round = counts[Object(with_identity(objects[position], ns_)).id()]++;
    rounds.resize(std::max(rounds.size(), round + 1));
    rounds[round].push_back(position);
  }
  std::vector<std::optional<Object>> all(objects.begin(), objects.end());
  Patched result;
  for (const std::vector<std::size_t>& positions : rounds) apply_to(all, positions, result.matched, reword);
  for (std::optional<Object>& each : all) {
    if (each) result.objects.push_back(std::move(*each));
  }
  return result;
}

void Patches::require_matched(const std::set<std::size_t>& matched) const {
  Diagnostics problems;
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    if (matched.contains(index)) continue;
    problems.push_back(
        {"the patch matches no object: " + replace_all(manifest::to_flow_yaml(parts_[index].target), "\\", ""),
         {parts_[index].name},
         "Without the patch, davit render shows which there are."});
  }
  throw_if_any(std::move(problems));
}

std::string Patches::digest() const {
  return sha256_hex(
      to_json(mapped(parts_, [](const Part& each) { return Json{each.content, each.target, each.options}; })));
}

}  // namespace davit::source
