#include "helmfile/secrets.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "kinds/field_tree.hpp"
#include "manifest/reader.hpp"
#include "source/files.hpp"
#include "source/sops.hpp"

namespace davit::helmfile {
namespace {

std::vector<std::string> words_in(const std::string& text) {
  static const RE2 word(R"(([A-Za-z0-9\x80-\xFF]+))", RE2::Latin1);
  std::vector<std::string> words;
  re2::StringPiece rest = text;
  for (std::string each; RE2::FindAndConsume(&rest, word, &each);) words.push_back(each);
  return words;
}

std::vector<Json> scalars_at(const Json& tree, const Json& value) {
  return mapped(kinds::fields_of_tree(tree, value), [&](const FieldPath& field) { return value_at(value, field); });
}

}  // namespace

Secrets::Secrets(const std::vector<State>& states, const Helmfile& helmfile) {
  read_words(helmfile.environment);
  read_template(helmfile.file, true);
  std::set<std::string> encrypted;
  for (const State& state : states) {
    const Json& environment = member(at(state.body, "environments"), helmfile.environment);
    read_template(state.file, true);
    for (const Json* list : {&at(state.body, "bases"), &at(state.body, "values"), &at(environment, "values"),
                             &at(environment, "defaults")})
      read_files(state, *list);
    for (const char* pattern :
         {"helmfiles[].values", "releases[].values", "releases[].strategicMergePatches", "releases[].jsonPatches"}) {
      for (const Json* list : find_all(state.body, pattern)) read_files(state, *list);
    }
    for (const std::string& pattern : texts_at(environment, "secrets")) {
      for (const std::string& file : state.files_at(pattern)) encrypted.insert(file);
    }
  }
  has_encrypted_ = !encrypted.empty();
  for (const std::string& file : encrypted) {
    manifest::Reading reading = manifest::read_documents(source::read_file(file), file);
    for (const auto& [index, tree] : decrypt(reading.documents, file, source::Origin::file, helmfile.timeout)) {
      for (const Json& each : scalars_at(tree, reading.documents[index].value)) mask_.learn_value(each);
    }
  }
}

void Secrets::read_words(const std::string& text) {
  static const RE2 reference(R"(ref\+[^\s"']*)", RE2::Latin1);

  std::string plain = text;
  RE2::GlobalReplace(&plain, reference, "");
  for (std::string& each : words_in(plain)) words_.insert(std::move(each));
}

void Secrets::read_template(const std::filesystem::path& file, bool is_spelling) {
  static const RE2 named(R"re(readFile +["`]([^"`]+)["`])re", RE2::Latin1);
  static const RE2 computed(R"(readFile +[^"` ]|\| *readFile)", RE2::Latin1);
  static const RE2 evaluates(R"(\btpl\b)", RE2::Latin1);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored) ||
      !read_.insert(std::filesystem::weakly_canonical(file, ignored)).second)
    return;
  const std::string text = source::read_file(file);
  // A file that a template merely reads may itself be a secret.
  if (is_spelling) read_words(text);
  if (!contains(text, "{{")) return;
  templates_fetch_ = templates_fetch_ || contains(text, "fetchSecretValue") || contains(text, "expandSecretRefs") ||
                     (RE2::PartialMatch(text, computed) && RE2::PartialMatch(text, evaluates));
  for (const std::string& helper : source::files_matching(file.parent_path(), "_*.tpl")) read_template(helper, true);
  re2::StringPiece rest = text;
  for (std::string path; RE2::FindAndConsume(&rest, named, &path);) read_template(file.parent_path() / path, false);
}

void Secrets::read_files(const State& state, const Json& list) {
  for (const Json& pattern : list_at(list, "")) {
    for (const std::string& file : pattern.is_string() ? state.files_at(text_of(pattern)) : std::vector<std::string>())
      read_template(file, true);
  }
}

void Secrets::learn(const Json& written, const Json& resolved) {
  // A reference may also give a map.
  if (written.is_string() && contains(text_of(written), "ref+")) {
    for (const Json& each :
         scalars_at(kinds::field_tree(resolved, {}, [](const Json&, const Json&) { return true; }), resolved))
      mask_.learn_value(each);
  }
  for (std::size_t index = 0; index < std::min(list_at(written, "").size(), list_at(resolved, "").size()); ++index)
    learn(written[index], resolved[index]);
  for_each_member(resolved, "", [&](const std::string& key, const Json& value) {
    // Helm reads a key such as `on` as a boolean, and helmfile does not.
    learn(member(written, written.contains(key) ? key : bare_text(manifest::read_value(key))), value);
  });
}

std::vector<Json> Secrets::in(const Json& value) {
  std::vector<Json> found = scalars_at(mask_.fields_with_secrets(value), value);
  const auto is_unspelt = [&](const Json& scalar, const Json&) {
    return std::ranges::any_of(words_in(bare_text(scalar)),
                               [&](const std::string& word) { return !words_.contains(word); });
  };
  if (templates_fetch_) append(found, scalars_at(kinds::field_tree(value, {}, is_unspelt), value));
  return found;
}

}  // namespace davit::helmfile
