#include "source/chart.hpp"

#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/field_tree.hpp"
#include "manifest/reader.hpp"
#include "manifest/yaml_writer.hpp"
#include "source/chart_cache.hpp"
#include "source/files.hpp"
#include "source/sops.hpp"

namespace davit::source {
namespace {

void add_traits(const std::string& text, ChartTraits& traits) {
  static const RE2 lookup(R"(\{\{(?:[^}]|\}[^}])*?\blookup\s+["$.(`])", RE2::Latin1);
  static const RE2 api(R"re((lookup\s+|apiVersion:\s*)?"([a-z0-9.-]+/v\d\w*(?:/\w+)?)")re", RE2::Latin1);
  traits.uses_lookup = traits.uses_lookup || RE2::PartialMatch(text, lookup);
  // With the start of an archive, which hides what it holds.
  static const RE2 varying(
      R"(\b(rand[A-Z]|uuidv4|now|ago|date|htmlDate|gen[A-Z]|htpasswd|bcrypt|encryptAES|shuffle|keys|values\s|tpl|lookup|getHostByName)|\x1F\x8B)",
      RE2::Latin1);
  traits.may_vary = traits.may_vary || RE2::PartialMatch(text, varying);
  traits.has_notes = traits.has_notes || contains(text, "templates/NOTES.txt");
  traits.asks_for_apis = traits.asks_for_apis || contains(text, "APIVersions");
  std::string other_use;
  std::string name;
  for (re2::StringPiece rest = text; RE2::FindAndConsume(&rest, api, &other_use, &name);) {
    if (other_use.empty()) traits.named_apis.insert(name);
  }
}

// The files of an archive stand in it one after another, each behind its name, and that is enough to search them.
void read_chart_file(const std::filesystem::path& path, const std::string& name, Chart& chart) {
  std::string bytes = read_file(path);
  if (bytes.starts_with("\x1F\x8B")) bytes = gunzip(bytes, manifest::max_input_bytes).value_or("");
  add_traits(name + "\n" + bytes, chart.traits);
  chart.digest = sha256_hex(chart.digest + name + sha256_hex(bytes));
}

void read_chart_folder(const std::filesystem::path& folder, Chart& chart) {
  for (const std::filesystem::path& path : files_in(folder)) {
    // Documents quote templates, and values that are kept beside a chart are not part of it.
    const std::string name = path.lexically_relative(folder).string();
    const bool is_beside = !contains(name, "/") && name != "values.yaml" && name.starts_with("values");
    std::error_code ignored;
    if (!is_beside && path.filename() != "README.md" && std::filesystem::is_regular_file(path, ignored))
      read_chart_file(path, name, chart);
  }
}

manifest::File read_one(const std::string& input) {
  if (std::error_code ignored; std::filesystem::is_directory(input, ignored))
    throw Error("this is a folder, and a file is needed", "", {input});
  Diagnostics problems;
  std::vector<manifest::File> files = read_inputs({input}, problems);
  throw_if_any(std::move(problems));
  return std::move(files.front());
}

// Of the same form, so that a chart's checks still pass.
Json altered(const Json& scalar) {
  if (scalar.is_number())
    return scalar.is_number_integer() ? Json(scalar.get<std::int64_t>() ^ 1) : Json(scalar.get<double>() + 1);
  if (!scalar.is_string()) return scalar;
  std::string text = text_of(scalar);
  for (char& c : text) {
    for (const auto& [first, last] : {std::pair{'1', '9'}, {'a', 'f'}, {'g', 'z'}, {'A', 'F'}, {'G', 'Z'}}) {
      if (c >= first && c <= last) c = c == last ? first : static_cast<char>(c + 1);
    }
  }
  return text;
}

// One that is not encrypted goes to Helm as it is.
void add_values(const std::string& input, const std::string& key, Chart& chart) {
  manifest::File read = read_one(input);
  ValuesFile& file = chart.values.emplace_back(ValuesFile{read.name, key, read.bytes, read.bytes});
  if (!key.empty() && !contains(read.bytes, "ENC[")) return;
  manifest::Reading reading = manifest::read_documents(std::move(read.bytes), file.name);
  // That is how sops keeps a file of any other format.
  const bool is_wrapped = reading.documents.size() == 1 && reading.documents[0].value.size() == 2 &&
                          has(reading.documents[0].value, "data");
  if (!key.empty() && !is_wrapped) return;
  const std::map<std::size_t, Json> trees = decrypt(reading.documents, file.name, Origin::file, chart.timeout);
  if (!trees.empty()) {
    throw_if_any(std::move(reading.problems));
    file.text = file.altered_text = "";
  }
  for (std::size_t index = 0; index < reading.documents.size(); ++index) {
    Json& value = reading.documents[index].value;
    if (const std::string field = masked_field_in(value); !field.empty())
      throw Error(field + " has been masked", "davit history --values prints it with --show-secrets.", {file.name});
    if (trees.empty() || value.is_null()) continue;
    const auto as_text = [&] { return key.empty() ? "---\n" + manifest::to_yaml(value) : text_at(value, "data"); };
    file.text += as_text();
    for (const FieldPath& field : kinds::fields_of_tree(trees.contains(index) ? trees.at(index) : Json(), value))
      set_field(value, field, altered(chart.secret_values.emplace_back(value_at(value, field))));
    file.altered_text += as_text();
  }
}

void read_values(Chart& chart) {
  const ChartOptions& options = chart.options;
  for (const std::string& input : options.values) add_values(input, "", chart);
  for (const std::string& list : options.set_file) {
    for (const std::string& pair : split(list, ',')) {
      const std::size_t equals = pair.find('=');
      if (equals == std::string::npos || equals == 0)
        throw Error("--set-file: cannot read \"" + pair + "\"", "Write KEY=PATH.");
      add_values(pair.substr(equals + 1), pair.substr(0, equals), chart);
    }
  }
  // A chart may render its values as templates.
  const auto note = [&](const std::string& use, const std::string& text) {
    add_traits(text, chart.traits);
    chart.values_digest = sha256_hex(chart.values_digest + use + sha256_hex(text));
  };
  for (const ValuesFile& file : chart.values) note("file " + file.key, file.text);
  for (const std::string& each : options.set) note("set", each);
  for (const std::string& each : options.set_string) note("set-string", each);
}

}  // namespace

kinds::SecretMask Chart::mask() const {
  kinds::SecretMask mask;
  for (const Json& each : secret_values) mask.learn_value(each);
  return mask;
}

Chart load_chart(const ChartOptions& options, Duration timeout) {
  Chart chart{options, timeout, path_of_chart(options, timeout)};
  const std::filesystem::path path = chart.path;
  Json metadata;
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    if (!std::filesystem::exists(path / "Chart.yaml", ignored)) {
      const bool is_kustomization = std::filesystem::exists(path / "kustomization.yaml", ignored);
      throw Error("this folder is no chart: it has no Chart.yaml",
                  is_kustomization ? "Pass a kustomization with -k." : "Pass plain manifests with -f.", {chart.path});
    }
    read_chart_folder(path, chart);
    metadata = manifest::read_value(read_file(path / "Chart.yaml"));
  } else {
    read_chart_file(path, "", chart);
    const process::Program show{.arguments = {"helm", "show", "chart", "--", chart.path}, .timeout = timeout};
    metadata = manifest::read_value(output_of(show, options.reference).text);
  }
  chart.name = text_at(metadata, "name");
  chart.version = at(metadata, "version").is_number() ? to_json(at(metadata, "version")) : text_at(metadata, "version");
  read_values(chart);
  return chart;
}

}  // namespace davit::source
