#include "source/kustomize.hpp"

#include "base/text.hpp"
#include "kinds/field_tree.hpp"
#include "kinds/secrets.hpp"
#include "manifest/reader.hpp"
#include "manifest/yaml_writer.hpp"
#include "source/files.hpp"
#include "source/sops.hpp"

namespace davit::source {
namespace {

using Path = std::filesystem::path;

// What a kustomization and its bases on this machine name.
struct Parts {
  std::set<Path> folders;
  std::set<Path> resources;
  std::set<Path> patches;
  std::set<Path> of_generators;

  void add(const Path& folder) {
    std::error_code ignored;
    if (!folders.insert(folder).second) return;
    Json file;
    for (const char* name : {"kustomization.yaml", "kustomization.yml", "Kustomization"}) {
      if (std::filesystem::exists(folder / name, ignored)) file = manifest::read_value(read_file(folder / name));
    }
    const auto add_all = [&](std::initializer_list<const char*> patterns, std::set<Path>& paths) {
      for (const char* pattern : patterns) {
        for (const Json* each : find_all(file, pattern)) {
          // A generator's file may be given as KEY=PATH.
          const Path path = std::filesystem::weakly_canonical(folder / split(text_of(*each), '=').back(), ignored);
          if (std::filesystem::is_regular_file(path, ignored)) paths.insert(path);
          if (std::filesystem::is_directory(path, ignored)) add(path);
        }
      }
    };
    add_all({"resources[]", "bases[]", "components[]"}, resources);
    add_all({"patches[].path", "patchesStrategicMerge[]", "patchesJson6902[].path"}, patches);
    add_all({"secretGenerator[].files[]", "secretGenerator[].envs[]", "secretGenerator[].env",
             "configMapGenerator[].files[]", "configMapGenerator[].envs[]"},
            of_generators);
  }
};

void decrypt_documents(const std::set<Path>& paths, Duration timeout, std::map<Path, std::string>& plain,
                       kinds::SecretMask& mask) {
  for (const Path& path : paths) {
    manifest::Reading reading = manifest::read_documents(read_file(path), path);
    const std::map<std::size_t, Json> trees = decrypt(reading.documents, path, Origin::file, timeout);
    for (const auto& [index, tree] : trees) {
      const Json& value = reading.documents[index].value;
      for (const FieldPath& field : kinds::fields_of_tree(tree, value)) mask.learn_value(value_at(value, field));
    }
    for (const manifest::Document& each : reading.documents) {
      if (!trees.empty() && !each.value.is_null()) plain[path] += "---\n" + manifest::to_yaml(each.value);
    }
  }
}

// Empty if no patch and no file of a generator is encrypted. Whole documents can then be decrypted afterwards.
std::map<Path, std::string> decrypted_parts(const Parts& parts, Duration timeout, kinds::SecretMask& mask) {
  std::map<Path, std::string> plain;
  for (const Path& path : parts.of_generators) {
    const std::optional<std::string> text = decrypted_file({path, read_file(path)}, timeout);
    if (!text) continue;
    mask.learn_value(plain[path] = *text);
    for (const std::string& line : split(*text, '\n')) {
      if (contains(line, "=")) mask.learn_value(line.substr(line.find('=') + 1));
    }
  }
  decrypt_documents(parts.patches, timeout, plain, mask);
  if (!plain.empty()) decrypt_documents(parts.resources, timeout, plain, mask);
  return plain;
}

void copy_parts(const Parts& parts, const std::map<Path, std::string>& plain, const Path& root) {
  std::set<Path> files = parts.resources;
  for (const std::set<Path>* more : {&parts.patches, &parts.of_generators}) files.insert(more->begin(), more->end());
  for (const Path& folder : parts.folders) {
    for (const Path& each : files_in(folder, /*with_hidden=*/true)) files.insert(each);
  }
  std::error_code ignored;
  for (const Path& each : files) {
    if (!std::filesystem::is_regular_file(each, ignored)) continue;
    const Path copy = root / each.relative_path();
    std::filesystem::create_directories(copy.parent_path(), ignored);
    const auto decrypted = plain.find(std::filesystem::weakly_canonical(each, ignored));
    write_private_file(copy, decrypted != plain.end() ? decrypted->second : read_file(each));
  }
}

}  // namespace

Output run_kustomize(const std::string& folder, const std::vector<std::string>& options, Duration timeout,
                     const std::string& subject, const std::function<std::string(std::string)>& reword) {
  const auto run = [&](std::vector<std::string> command) {
    append(command, options);
    append(command, {"--", folder});
    return output_of({.arguments = std::move(command), .timeout = timeout}, subject, reword);
  };
  try {
    return run({"kustomize", "build"});
  } catch (const process::NotInstalled&) {
    return run({"kubectl", "kustomize"});
  }
}

manifest::Loaded build_kustomization(const std::string& folder, const Inputs& inputs) {
  Parts parts;
  std::error_code ignored;
  const Path whole_path = std::filesystem::weakly_canonical(folder, ignored);
  if (std::filesystem::is_directory(folder, ignored)) parts.add(whole_path);
  kinds::SecretMask mask;
  const std::map<Path, std::string> plain = decrypted_parts(parts, inputs.timeout, mask);
  // kustomize reads only real files. This copy is in memory.
  std::optional<TemporaryFolder> copy;
  if (!plain.empty()) copy_parts(parts, plain, copy.emplace("/dev/shm").path());
  Output output = run_kustomize(copy ? (copy->path() / whole_path.relative_path()).string() : folder,
                                inputs.kustomize_options, inputs.timeout, folder, [&](const std::string& said) {
                                  return mask.masked(copy ? replace_all(said, copy->path().string(), "") : said);
                                });
  manifest::Loaded loaded = decrypted_objects_in({{folder, std::move(output.text)}}, Origin::renderer, inputs.timeout);
  for (Object& each : loaded.objects) {
    if (copy) each.edit([&](Json& body) { kinds::mark_secret_fields(body, mask.fields_with_secrets(body)); });
  }
  append(loaded.warnings, std::move(output.warnings));
  return loaded;
}

}  // namespace davit::source
