#include "chart/encrypted_values.hpp"

#include <span>

#include <re2/re2.h>

#include "base/containers.hpp"
#include "base/text.hpp"
#include "kinds/field_tree.hpp"

namespace davit::chart {
namespace {

using SecretValue = std::pair<std::size_t, FieldPath>;  // A file of values, and a place in it.

// Of the same form, so that a chart's checks are likely to pass.
Json altered(const Json& scalar) {
  if (scalar.is_number())
    return scalar.is_number_integer() ? Json(scalar.get<std::int64_t>() ^ 1) : Json(scalar.get<double>() + 1);
  if (!scalar.is_string()) return scalar;
  std::string text = text_of(scalar);
  for (char& c : text) {
    for (const auto& [first, last] : {std::pair{'0', '9'}, {'a', 'f'}, {'g', 'z'}, {'A', 'F'}, {'G', 'Z'}}) {
      if (c >= first && c <= last) c = c == last ? static_cast<char>(first + 1) : static_cast<char>(c + 1);
    }
  }
  return text == text_of(scalar) ? text + "x" : text;
}

std::optional<Output> render_altered(Chart chart, const Release& release, std::span<const SecretValue> values) {
  for (const auto& [file, field] : values) {
    Json& all = chart.values[file].decrypted;
    field.empty() ? void(all = altered(all)) : set_field(all, field, altered(value_at(all, field)));
  }
  for (ValuesFile& file : chart.values) file.text = file.decrypted.is_null() ? file.text : file.text_of(file.decrypted);
  chart.flags.emplace_back("--skip-schema-validation");
  try {
    return run_helm(chart, release);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// What may be the digest or the base64 of anything.
const RE2& opaque_form() {
  static const RE2 form(R"([A-Za-z0-9+/]{16,}|[A-Za-z0-9+/]{6,}=(=|$|\B))", RE2::Latin1);
  return form;
}

class SecretFinder {
 public:
  SecretFinder(const Output& output, const Chart& chart, const Release& release)
      : trees(output.objects.size()), notes(output.notes), output_(output), chart_(chart), release_(release) {}

  std::vector<Json> trees;  // For each object.
  std::string notes;

  // If the chart refuses the other values, or gives other fields for them, one value could hide the traces of another.
  // Then each half is tried by itself.
  void alter(std::span<const SecretValue> values) {
    const std::optional<Output> other = render_altered(chart_, release_, values);
    if (values.size() > 1 && (!other || !has_same_fields(*other))) {
      alter(values.first(values.size() / 2));
      alter(values.subspan(values.size() / 2));
      return;
    }
    const auto is_secret = [&](const Json& own, const Json& twin) {
      return other ? own != twin : RE2::PartialMatch(text_of(own), opaque_form());
    };
    for (std::size_t index = 0; index < trees.size(); ++index) {
      const Json tree =
          kinds::field_tree(output_.objects[index].body(), other ? twin_of(index, *other) : Json(), is_secret);
      if (!tree.is_null()) trees[index].merge_patch(tree);
    }
    std::string plain = notes;
    RE2::GlobalReplace(&plain, opaque_form(), "");
    notes = words_in_common(notes, other ? other->notes : plain);
  }

 private:
  [[nodiscard]] Json twin_of(std::size_t index, const Output& other) const {
    const auto namesake = std::ranges::find(other.objects, output_.objects[index].id(), &Object::id);
    if (namesake != other.objects.end()) return namesake->body();
    return other.objects.size() == trees.size() ? other.objects[index].body() : Json();
  }

  [[nodiscard]] bool has_same_fields(const Output& other) const {
    const auto is_missing = [](const Json& own, const Json& twin) { return twin.is_null() && !own.is_null(); };
    for (std::size_t index = 0; index < trees.size(); ++index) {
      if (!kinds::field_tree(output_.objects[index].body(), twin_of(index, other), is_missing).is_null()) return false;
    }
    return true;
  }

  const Output& output_;
  const Chart& chart_;
  const Release& release_;
};

}  // namespace

Output with_secrets_marked(Output output, const Chart& chart, const Release& release) {
  std::vector<SecretValue> values;
  for (std::size_t file = 0; file < chart.values.size(); ++file) {
    for (const FieldPath& field : chart.values[file].secret_fields) values.emplace_back(file, field);
  }
  if (values.empty() && chart.secret_flags.empty()) return output;
  SecretFinder finder(output, chart, release);
  if (!values.empty()) finder.alter(values);
  kinds::SecretMask mask = chart.mask();
  output.notes = mask.masked(finder.notes);
  for (std::size_t index = 0; index < output.objects.size(); ++index) {
    output.objects[index].edit([&](Json& body) {
      kinds::mark_secret_fields(body, mask.fields_with_secrets(body));
      kinds::mark_secret_fields(body, finder.trees[index]);
    });
  }
  return output;
}

std::string words_in_common(const std::string& text, const std::string& other) {
  std::vector<std::string> lines = split(text, '\n');
  const std::vector<std::string> others = split(other, '\n');
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (is_among(lines[index], others)) continue;
    const std::vector<std::string> known = split(lines.size() == others.size() ? others[index] : "", ' ');
    std::vector<std::string> words = split(lines[index], ' ');
    for (std::string& word : words) word = word.empty() || is_among(word, known) ? word : std::string(kinds::hidden);
    lines[index] = join(words, " ");
  }
  return join(lines, "\n");
}

}  // namespace davit::chart
