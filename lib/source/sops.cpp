#include "source/sops.hpp"

#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/field_tree.hpp"
#include "kinds/normalize.hpp"
#include "kinds/secrets.hpp"
#include "manifest/reader.hpp"
#include "source/programs.hpp"

namespace davit::source {
namespace {

constexpr std::string_view encrypted_start = "ENC[AES256_GCM,";
// As kustomize's secretGenerator leaves it.
constexpr std::string_view encrypted_start_in_base64 = "RU5DW0FFUzI1Nl9HQ00s";

bool is_decrypted_by_cluster(const Json& body) { return text_at(body, "kind") == "SopsSecret"; }

std::vector<manifest::Document> run_sops(const std::string& text, const std::string& file, Origin origin,
                                         Duration timeout) {
  const std::string type = trim(text).starts_with('{') ? "json" : "yaml";
  process::Program sops{.arguments = {"sops", "--decrypt", "--input-type", type, "--output-type", type},
                        .timeout = timeout};
  if (origin == Origin::renderer) sops.arguments.emplace_back("--ignore-mac");
  sops.arguments.push_back(sops.add_input({text}));
  const auto reword = [](const std::string& said) {
    return contains(said, "MAC mismatch")
               ? said + "\nIt has changed since it was encrypted. If kustomize did that, pass its folder with -k."
               : said;
  };
  manifest::Reading reading = manifest::read_documents(output_of(std::move(sops), file, reword).text, file);
  // Its problems might quote it.
  if (!reading.problems.empty()) throw Error("what sops makes of this is not valid YAML", "", {file});
  return std::move(reading.documents);
}

// The path of a string that passes the test; empty if none does.
std::string find_text(const Json& value, const std::function<bool(const std::string&)>& test) {
  if (!value.is_structured()) return {};
  for (auto each = value.begin(); each != value.end(); ++each) {
    const std::string path = find_text(*each, test);
    if (path.empty() && !(each->is_string() && test(text_of(*each)))) continue;
    return (value.is_object() ? each.key() : std::to_string(each - value.begin())) + (path.empty() ? "" : "." + path);
  }
  return {};
}

// What would be applied in the place of a secret value.
void check_plain(const Object& object, manifest::Loaded& loaded) {
  if (is_decrypted_by_cluster(object.body())) return;
  const bool is_secret = kinds::holds_secrets(object.id());
  const auto is_encrypted = [](const std::string& text) {
    return text.starts_with(encrypted_start) || text.starts_with(encrypted_start_in_base64);
  };
  const auto holds_any = [&](const std::string& text) {
    return contains(text, encrypted_start) ||
           (is_secret && contains(base64_decode(text).value_or(""), encrypted_start));
  };
  if (const std::string holder = find_text(object.body(), holds_any); !holder.empty()) {
    const std::string hint =
        "Only a whole document with its key sops is decrypted. Encrypt the manifest itself, or pass the file with "
        "--values.";
    if (const std::string field = find_text(object.body(), is_encrypted); !field.empty()) {
      loaded.problems.push_back(object.problem(field + " is still encrypted", hint));
    } else {
      loaded.warnings.push_back(object.problem(holder + " holds an encrypted file, which is applied as it is", hint));
    }
  }
  if ((is_secret || kinds::has_secret_fields(object)) && !masked_field_in(object.body()).empty())
    loaded.problems.push_back(
        object.problem("its secret values have been masked", "davit render --show-secrets prints them."));
}

void mark(Json& body, const Json& tree) {
  if (!text_at(body, "kind").ends_with("List") || !at(body, "items").is_array()) {
    kinds::mark_secret_fields(body, tree);
    return;
  }
  for (Json& item : body["items"]) kinds::mark_secret_fields(item, member(at(tree, "items"), "[]"));
}

}  // namespace

std::map<std::size_t, Json> decrypt(std::vector<manifest::Document>& documents, const std::string& file, Origin origin,
                                    Duration timeout) {
  // The documents of one encrypted file share its MAC. Several such files may have been joined.
  std::map<std::string, std::vector<std::size_t>> by_mac;
  for (std::size_t index = 0; index < documents.size(); ++index) {
    const std::string& mac = text_at(documents[index].value, "sops.mac");
    if (!mac.empty()) by_mac[mac].push_back(index);
  }
  std::map<std::size_t, Json> trees;
  for (const auto& [mac, indexes] : by_mac) {
    const auto passes = [&](std::size_t index) { return is_decrypted_by_cluster(documents[index].value); };
    if (std::ranges::all_of(indexes, passes)) continue;
    std::vector<std::string> texts;
    for (const std::size_t index : indexes) texts.emplace_back(documents[index].text.text);
    std::vector<manifest::Document> plain = run_sops(join(texts, "---\n"), file, origin, timeout);
    std::erase_if(plain, [](const manifest::Document& each) { return each.value.empty(); });
    for (std::size_t next = 0; const std::size_t index : indexes) {
      Json& value = documents[index].value;
      // An empty document, as after a last "---", gets the key sops too.
      const bool is_empty = value.size() == 1;
      if (!is_empty && next == plain.size()) throw Error("sops gave fewer documents than this has", "", {file});
      Json decrypted = is_empty ? Json() : std::move(plain[next++].value);
      if (passes(index)) continue;
      trees[index] = kinds::field_tree(
          decrypted, value, [](const Json&, const Json& twin) { return text_of(twin).starts_with(encrypted_start); });
      value = std::move(decrypted);
    }
  }
  return trees;
}

std::optional<std::string> decrypted_file(const manifest::File& file, Duration timeout) {
  static const RE2 mac(R"(mac"?\s*[:=]\s*"?ENC\[AES256_GCM,)", RE2::Latin1);
  static const std::map<std::string, std::string> formats{
      {".yaml", "yaml"}, {".yml", "yaml"}, {".json", "json"}, {".env", "dotenv"}, {".ini", "ini"}};
  if (!RE2::PartialMatch(file.bytes, mac)) return std::nullopt;
  const auto format = formats.find(file.name.substr(std::min(file.name.rfind('.'), file.name.size())));
  // kustomize reads variables from a file of any name.
  const char* otherwise = contains(file.bytes, "\nsops_mac=") ? "dotenv" : "binary";
  const std::string type = format == formats.end() ? otherwise : format->second;
  process::Program sops{.arguments = {"sops", "--decrypt", "--input-type", type, "--output-type", type},
                        .timeout = timeout};
  sops.arguments.push_back(sops.add_input({file.bytes}));
  return output_of(std::move(sops), file.name).text;
}

std::string masked_field_in(const Json& value) {
  return find_text(value, [](const std::string& text) { return text == kinds::hidden; });
}

manifest::Loaded decrypted_objects_in(std::vector<manifest::File> files, Origin origin, Duration timeout) {
  manifest::Loaded loaded =
      manifest::objects_in(std::move(files), [&](manifest::Reading& reading, const std::string& file) {
        try {
          for (const auto& [index, tree] : decrypt(reading.documents, file, origin, timeout))
            mark(reading.documents[index].value, tree);
        } catch (const ProgramFailed& error) {
          append(reading.problems, error.problems());
          reading.documents.clear();
        }
        std::erase_if(reading.documents, [](const manifest::Document& each) { return each.value.is_null(); });
      });
  for (Object& each : loaded.objects) {
    if (origin == Origin::renderer) {
      const Location place{each.source().file};
      each = Object(std::move(each).take_body(), place);
    }
    check_plain(each, loaded);
  }
  for (Diagnostics* all : {&loaded.problems, &loaded.warnings}) {
    for (Diagnostic& each : *all) each.where.line = origin == Origin::renderer ? 0 : each.where.line;
  }
  return loaded;
}

}  // namespace davit::source
