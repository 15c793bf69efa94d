#include "source/manifest_sources.hpp"

#include "base/text.hpp"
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

void fetch_files(const Inputs& inputs, Fetched& fetched) {
  append(fetched.unparsed, read_inputs(inputs.files, fetched.loaded.problems));
  std::ranges::for_each(fetched.unparsed, refuse_unrendered);
}

void fetch_kustomizations(const Inputs& inputs, Fetched& fetched) {
  for (const std::string& folder : inputs.kustomizations) fetched.loaded.add(build_kustomization(folder, inputs));
}

void fetch_from_command(const Inputs& inputs, Fetched& fetched) {
  process::Program program = inputs.for_command;
  program.arguments = inputs.command;
  program.timeout = inputs.timeout;
  const std::string& name = inputs.command.front();
  Output output = output_of(std::move(program), name);
  fetched.loaded.add(decrypted_objects_in({{name, std::move(output.text)}}, Origin::renderer, inputs.timeout));
  append(fetched.loaded.warnings, std::move(output.warnings));
}

constexpr ManifestSource all_sources[] = {
    {&Inputs::files, "files", true, "-f,--file", "PATH",
     "A file, a folder, an https URL, or - for standard input; repeatable", fetch_files},
    {&Inputs::kustomizations, "kustomize", false, "-k,--kustomize", "PATH", "The folder of a kustomization; repeatable",
     fetch_kustomizations},
    {&Inputs::command, "command", true, "", "", "A program and its arguments, which prints manifests",
     fetch_from_command},
};

}  // namespace

std::span<const ManifestSource> manifest_sources() { return all_sources; }

}  // namespace davit::source
