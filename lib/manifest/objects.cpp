#include "manifest/objects.hpp"

#include <filesystem>

#include <fmt/core.h>

#include "base/text.hpp"
#include "manifest/reader.hpp"
#include "object/other_tools.hpp"

namespace davit::manifest {
namespace {

std::optional<Diagnostic> not_a_manifest(const Json& body, const Location& where) {
  const std::string file = lower(std::filesystem::path(where.file).stem().string());
  if (!body.is_object()) {
    return Diagnostic{fmt::format("expected a Kubernetes object, but found a value of type {}", body.type_name()),
                      where};
  }
  if (text_at(body, "apiVersion").starts_with("kustomize.config.k8s.io/") ||
      (file == "kustomization" && !has(body, "metadata"))) {
    return Diagnostic{"this is a kustomization, not a manifest", where, "Pass its folder with -k."};
  }
  for (const char* field : {"apiVersion", "kind"}) {
    if (!text_at(body, field).empty()) continue;
    const bool of_chart = file.starts_with("values") || file == "chart";
    return Diagnostic{fmt::format("this is not a Kubernetes object: it has no {}", field), where,
                      of_chart ? "Pass a Helm chart with --chart, and its values with --values." : ""};
  }
  return std::nullopt;
}

std::optional<Diagnostic> bad_identity(const Json& body, const Location& where) {
  const auto problem = [&](const std::string& message, const std::string& hint = "") {
    return Diagnostic{text_at(body, "kind") + ": " + message, where, hint};
  };
  for (const char* field : {"metadata.name", "metadata.namespace"}) {
    if (has(body, field) && !at(body, field).is_string()) {
      return problem(fmt::format("{} must be a string", field), "Put it in quotes.");
    }
  }
  const std::string& name = text_at(body, "metadata.name");
  const std::string& ns = text_at(body, "metadata.namespace");
  const std::string& prefix = text_at(body, "metadata.generateName");
  if (name.empty() && (prefix.empty() || !is_hook(body))) {
    return problem(
        "it has no metadata.name",
        prefix.empty() ? "" : "Only a hook can have a generated name: another object could not be found again.");
  }
  if (!is_path_segment(name.empty() ? prefix : name)) {
    return problem(fmt::format("\"{}\" cannot be a name", name.empty() ? prefix : name),
                   "A name holds no / or %, and is not . or ..");
  }
  if (!ns.empty() && !is_dns_label(ns)) {
    return problem(fmt::format("\"{}\" cannot be a namespace", ns),
                   "Use up to 63 lower-case letters, digits and dashes.");
  }
  return std::nullopt;
}

void add_object(Json body, const Location& where, Loaded& loaded) {
  auto problem = not_a_manifest(body, where);
  if (!problem && needs_name(text_at(body, "apiVersion"))) problem = bad_identity(body, where);
  if (problem) {
    loaded.problems.push_back(std::move(*problem));
  } else if (loaded.objects.size() == max_objects) {
    throw Error(fmt::format("the input holds more than {} objects", max_objects), "Split it into several apps.", where);
  } else {
    loaded.objects.emplace_back(std::move(body), where);
  }
}

// Helm prints it before the manifests of a chart from a registry.
bool is_note_of_pull(const Json& value) { return value.size() == 2 && has(value, "Pulled") && has(value, "Digest"); }

void add_document(Document document, const std::string& file, Loaded& loaded) {
  if (is_note_of_pull(document.value)) return;
  const std::string kind = text_at(document.value, "kind");
  // Tools write the kind of a list after its items, so one without it may have been cut short.
  const bool is_list = (!kind.empty() && at(document.value, "items").is_array()) ||
                       (kind.ends_with("List") && document.value.contains("items"));
  if (!is_list) {
    add_object(std::move(document.value), {file, document.line, document.text}, loaded);
    return;
  }
  std::size_t index = 0;
  for (Json& item : document.value["items"]) {
    // The items of a list of one kind, as the server sends it, do not repeat that kind.
    if (item.is_object() && !has(item, "kind") && !has(item, "apiVersion") && kind.ends_with("List")) {
      item["apiVersion"] = text_at(document.value, "apiVersion");
      item["kind"] = kind.substr(0, kind.rfind("List"));
    }
    const int line = index < document.item_lines.size() ? document.item_lines[index] : document.line;
    add_document({.value = std::move(item), .line = line, .text = document.text}, file, loaded);
    ++index;
  }
}

}  // namespace

Loaded objects_in(std::vector<File> files, const Amend& amend) {
  Loaded loaded;
  const std::vector<std::string> names = mapped(files, &File::name);
  auto name = names.begin();
  for (Reading& reading : read_documents(std::move(files))) {
    if (amend) amend(reading, *name);
    append(loaded.problems, std::move(reading.problems));
    append(loaded.warnings, std::move(reading.warnings));
    for (Document& document : reading.documents) add_document(std::move(document), *name, loaded);
    ++name;
  }
  return loaded;
}

}  // namespace davit::manifest
