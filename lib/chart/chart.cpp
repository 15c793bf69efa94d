#include "chart/chart.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "chart/cache.hpp"
#include "kinds/field_tree.hpp"
#include "manifest/reader.hpp"
#include "manifest/yaml_writer.hpp"
#include "source/files.hpp"
#include "source/sops.hpp"

namespace davit::chart {
namespace {

// The files of an archive stand in it one after another, each behind its name, and that is enough to search them.
void read_chart_file(const std::filesystem::path& path, const std::string& name, Chart& chart) {
  std::string bytes = source::read_file(path);
  if (bytes.starts_with("\x1F\x8B")) bytes = gunzip(bytes, manifest::max_input_bytes).value_or("");
  const std::string digest = sha256_hex(bytes);
  chart.inputs_digest = sha256_hex(chart.inputs_digest + name + digest);
  // Documents quote templates, and values that are kept beside a chart are not part of it.
  const bool is_beside = !contains(name, "/") && name != "values.yaml" && name.starts_with("values");
  if (is_beside || path.filename() == "README.md" || contains("/" + name, "/.")) return;
  chart.traits.learn(name + "\n" + bytes);
  chart.digest = sha256_hex(chart.digest + name + digest);
}

// A file that has no secrets goes to Helm as it is. `known` has those that are not encrypted.
ValuesFile read_values_file(const source::Text& input, const std::string& key, kinds::SecretMask& known,
                            Duration timeout) {
  manifest::File read = input.text ? manifest::File{input.name, *input.text} : source::read_input(input.name);
  ValuesFile file{read.name, key, read.bytes};
  if (!key.empty()) {
    if (const std::optional<std::string> plain = input.text ? input.text : source::decrypted_file(read, timeout)) {
      file.decrypted = file.text = *plain;
      file.secret_fields = {FieldPath()};
    }
    return file;
  }
  manifest::Reading reading = manifest::read_documents(std::move(read.bytes), file.name);
  std::map<std::size_t, Json> trees = decrypt(reading.documents, file.name, source::Origin::file, timeout);
  for (std::size_t index = 0; index < reading.documents.size(); ++index) {
    if (Json tree = known.fields_with_secrets(reading.documents[index].value); !tree.is_null())
      trees[index].merge_patch(tree);
  }
  if (!trees.empty()) throw_if_any(std::move(reading.problems));
  for (std::size_t index = 0; index < reading.documents.size(); ++index) {
    const Json& value = reading.documents[index].value;
    if (const std::string field = source::masked_field_in(value); !field.empty())
      throw Error(field + " has been masked", "davit history --values prints it with --show-secrets.", {file.name});
    if (trees.empty() || value.is_null()) continue;
    for (FieldPath& field : kinds::fields_of_tree(trees[index], value)) {
      field.insert(field.begin(), {.kind = PathPart::Kind::index, .index = file.decrypted.size()});
      file.secret_fields.push_back(std::move(field));
    }
    file.decrypted.push_back(value);
  }
  if (!trees.empty()) file.text = file.text_of(file.decrypted);
  return file;
}

void read_values(Chart& chart, const std::vector<Json>& secrets) {
  const source::ChartOptions& options = chart.options;
  kinds::SecretMask known;
  for (const Json& each : secrets) known.learn_value(each);
  const auto read = [&](const source::Text& input, const std::string& key) {
    chart.values.push_back(read_values_file(input, key, known, chart.timeout));
  };
  for (const source::Text& input : options.values) read(input, "");
  for (const auto& [key, input] : options.set_text) read(input, key);
  for (const std::string& pair :
       options.set_file.empty() ? options.set_file : split(join(options.set_file, ","), ',')) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos || equals == 0)
      throw Error("--set-file: cannot read \"" + pair + "\"", "Write KEY=PATH.");
    read({pair.substr(equals + 1)}, pair.substr(0, equals));
  }
  // A chart may render its values as templates.
  const auto note = [&](const std::string& use, const std::string& text) {
    chart.traits.learn(text);
    chart.values_digest = sha256_hex(chart.values_digest + use + sha256_hex(text));
    chart.has_values = true;
  };
  for (const ValuesFile& file : chart.values) note("file " + file.key, file.text);
  for (const auto& [flag, list] : {std::pair{"set", &options.set},
                                   {"set-string", &options.set_string},
                                   {"set-json", &options.set_json},
                                   {"set-literal", &options.set_literal}}) {
    for (const std::string& each : *list) {
      note(flag, each);
      std::ranges::copy_if(secrets, std::back_inserter(chart.secret_flags),
                           [&](const Json& secret) { return contains(each, bare_text(secret)); });
      chart.flags.push_back(fmt::format("--{}={}", flag, each));
    }
  }
}

}  // namespace

std::string ValuesFile::text_of(const Json& values) const {
  std::string yaml;
  for (const Json& each : list_at(values, "")) yaml += "---\n" + manifest::to_yaml(each);
  return key.empty() ? yaml : davit::text_of(values);
}

std::vector<Json> Chart::secret_values() const {
  std::vector<Json> all = secret_flags;
  for (const ValuesFile& file : values) {
    for (const FieldPath& field : file.secret_fields) all.push_back(value_at(file.decrypted, field));
  }
  return all;
}

kinds::SecretMask Chart::mask() const {
  kinds::SecretMask mask;
  for (const Json& each : secret_values()) mask.learn_value(each);
  return mask;
}

Chart load_chart(const source::Inputs& inputs) {
  const source::ChartOptions& options = inputs.chart;
  Chart chart{options, inputs.timeout, path_of_chart(options, inputs.timeout)};
  if (std::error_code ignored; !std::filesystem::is_directory(chart.path, ignored)) {
    read_chart_file(chart.path, "", chart);
  } else {
    for (const std::filesystem::path& path : source::files_in(chart.path, /*with_hidden=*/true)) {
      if (std::filesystem::is_regular_file(path, ignored))
        read_chart_file(path, path.lexically_relative(chart.path).string(), chart);
    }
  }
  read_values(chart, inputs.secrets);
  chart.patches = source::Patches(inputs);
  if (!inputs.patches.empty()) {
    for (std::string* digest : {&chart.digest, &chart.inputs_digest})
      *digest = sha256_hex(*digest + chart.patches.digest());
  }
  if (options.skip_schema_validation) chart.flags.emplace_back("--skip-schema-validation");
  chart.inputs_digest = sha256_hex(
      to_json({chart.inputs_digest, chart.values_digest, options.skip_schema_validation, options.skip_crds}));
  return chart;
}

Traits traits_of_kustomizations(const std::vector<std::string>& folders) {
  Chart all{.traits = {.may_vary = true}};
  for (const std::string& folder : folders) {
    if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored)) continue;
    for (const std::filesystem::path& file : source::files_in(folder))
      read_chart_file(file, file.lexically_relative(folder), all);
  }
  return all.traits;
}

Json metadata_of(const Chart& chart) {
  if (std::error_code ignored; std::filesystem::is_directory(chart.path, ignored))
    return manifest::read_value(source::read_file(chart.path + "/Chart.yaml"));
  const process::Program show{.arguments = {"helm", "show", "chart", "--", chart.path}, .timeout = chart.timeout};
  return manifest::read_value(source::output_of(show, chart.options.reference).text);
}

}  // namespace davit::chart
