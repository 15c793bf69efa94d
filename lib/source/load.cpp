#include "source/load.hpp"

#include <future>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/normalize.hpp"
#include "kinds/secrets.hpp"
#include "manifest/reader.hpp"
#include "source/files.hpp"
#include "source/kustomize.hpp"
#include "source/sops.hpp"

namespace davit::source {
namespace {

// One error, instead of one for each template or patch.
void refuse_unrendered(const manifest::File& file) {
  const std::filesystem::path path(file.name);
  const std::string folder = path.has_parent_path() ? path.parent_path().string() : ".";
  if (file.bytes.starts_with("\x1F\x8B") && file.name.ends_with(".tgz")) {
    throw Error("this is a packaged Helm chart, not a manifest", "Pass it with --chart instead of -f.", {file.name});
  }
  if (path.filename() != "Chart.yaml" && lower(path.stem().string()) != "kustomization") return;
  const Json value = manifest::read_value(file.bytes);
  if (path.filename() == "Chart.yaml" && has(value, "name") && !has(value, "kind")) {
    throw Error("this is a Helm chart, which has to be rendered", "Pass --chart " + folder + " instead of -f.",
                {folder});
  }
  if (text_at(value, "apiVersion").starts_with("kustomize.config.k8s.io/") ||
      (value.is_object() && !has(value, "metadata"))) {
    throw Error("this is a kustomization, which has to be built", "Pass -k " + folder + " instead of -f.", {folder});
  }
}

void add(manifest::Loaded& all, manifest::Loaded more) {
  append(all.objects, std::move(more.objects));
  append(all.problems, std::move(more.problems));
  append(all.warnings, std::move(more.warnings));
}

manifest::Loaded parse(std::vector<manifest::File> files, manifest::Loaded loaded, Duration timeout, bool allow_empty) {
  const std::string first_file = files.size() == 1 ? files.front().name : "";
  add(loaded, decrypted_objects_in(std::move(files), Origin::file, timeout));
  throw_if_any(std::move(loaded.problems));
  if (loaded.objects.empty() && !allow_empty) {
    throw Error("the input holds no objects",
                "If a command before the pipe made it, check that command. To remove an app, use davit delete.",
                {first_file});
  }
  return loaded;
}

}  // namespace

manifest::Loaded load(const Inputs& inputs, bool allow_empty, const std::function<void()>& meanwhile) {
  if (!inputs.has_manifests()) {
    meanwhile();
    return {};
  }
  // The bytes are read first: what pipes them in may take long, and a credential plugin may want the terminal.
  manifest::Loaded loaded;
  std::vector<manifest::File> read = read_inputs(inputs.files, loaded.problems);
  std::ranges::for_each(read, refuse_unrendered);
  for (const std::string& folder : inputs.kustomizations) add(loaded, build_kustomization(folder, inputs));
  if (process::Program command = inputs.command; !command.arguments.empty()) {
    const std::string name = command.arguments.front();
    command.timeout = inputs.timeout;
    Output output = output_of(std::move(command), name);
    add(loaded, decrypted_objects_in({{name, std::move(output.text)}}, Origin::renderer, inputs.timeout));
    append(loaded.warnings, std::move(output.warnings));
  }
  const bool is_readable = loaded.problems.empty();
  // So may sops.
  const bool may_ask =
      std::ranges::any_of(read, [](const manifest::File& each) { return contains(each.bytes, "ENC["); });
  auto parsing = std::async(std::launch::async | std::launch::deferred, parse, std::move(read), std::move(loaded),
                            inputs.timeout, allow_empty);
  if (may_ask) parsing.wait();
  try {
    if (is_readable) meanwhile();
  } catch (const Error&) {
    parsing.get();
    throw;
  }
  return parsing.get();
}

void name_hooks(Objects& documents) {
  const auto lacks_name = [](const Object& each) { return each.id().name.empty() && needs_name(each.api_version()); };
  if (std::ranges::none_of(documents, lacks_name)) return;
  // A name is there for all to read, so it must not help to guess a secret.
  std::string digest;
  for (const Object& each : documents) {
    if (!kinds::holds_secrets(each.id()) && !kinds::has_secret_fields(each))
      digest = sha256_hex(digest.append(to_json(each.body())));
  }
  // As the server does it, a name has 63 characters at most.
  constexpr std::size_t suffix_length = 5;
  constexpr std::size_t longest_prefix = 63 - suffix_length;
  for (Object& each : documents) {
    if (!lacks_name(each)) continue;
    digest = sha256_hex(digest);
    each.edit([&](Json& body) {
      body["metadata"]["name"] =
          text_at(body, "metadata.generateName").substr(0, longest_prefix) + digest.substr(0, suffix_length);
    });
  }
}

}  // namespace davit::source
