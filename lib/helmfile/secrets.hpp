// Tells which values of a helmfile are secret. helmfile gives them in plain text, with no mark.
#pragma once

#include "helmfile/states.hpp"
#include "kinds/secrets.hpp"

namespace davit::helmfile {

class Secrets {
 public:
  // Decrypts the secrets of the environment, and reads the files in which values are written.
  Secrets(const std::vector<State>& states, const Helmfile& helmfile);

  // From a value with references, and what they were resolved to.
  void learn(const Json& written, const Json& resolved);

  // The scalars of `value` that are a secret, or hold one. Where a template fetches secrets itself, there is no telling
  // where they went. Then each scalar counts that has a word which no file spells.
  [[nodiscard]] std::vector<Json> in(const Json& value);

  [[nodiscard]] bool may_be_in_templates() const { return templates_fetch_ || has_encrypted_; }

 private:
  void read_words(const std::string& text);
  // With the helpers beside it, and the files that it reads as templates.
  void read_template(const std::filesystem::path& file, bool is_spelling);
  void read_files(const State& state, const Json& list);

  kinds::SecretMask mask_;
  std::set<std::string> words_{"true", "false", "null"};
  std::set<std::filesystem::path> read_;
  bool templates_fetch_ = false;
  bool has_encrypted_ = false;
};

}  // namespace davit::helmfile
