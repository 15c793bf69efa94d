// Cuts and mistypes public manifests, and holds davit's reading against kubectl's. DAVIT_TYPO_SEEDS says how many
// times.
#include <random>

#include "base/environment.hpp"
#include "kinds/normalize.hpp"
#include "manifest/objects.hpp"
#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

// As they were written, and small enough that a typo may well hit the last line.
Words documents_under(const std::string& folder) {
  Diagnostics problems;
  Words documents;
  for (const manifest::File& file : source::read_inputs({folder}, problems)) {
    for (const std::string& text : split(replace_all(file.bytes, "\n---\n", "\n\f"), '\f')) {
      if (text.size() < 4'000 && contains(text, "\nkind: ")) documents.push_back(text);
    }
  }
  return documents;
}

std::string with_typo(std::string text, std::mt19937& random) {
  const Words slips{" ", "  ", "\t", "\n", ":",    ": ",  "- ", "#", " #", "'",  "\"", "[", "]",
                    "{", "}",  ",",  "|",  ">+\n", "&a ", "*a", "!", "? ", "\\", "0",  "~"};
  // Half of them come just before the end, where a lenient parser stops looking.
  if (random() % 2 == 0) text.resize(text.find('\n', (text.size() / 2) + (random() % (text.size() / 2 - 1))) + 1);
  const std::size_t at = text.size() - 1 - (random() % (random() % 2 == 0 ? 40 : text.size()));
  switch (random() % 6) {
    case 0: return text.substr(0, at);
    case 1: return text.erase(at, 1 + (random() % 3));
    case 2: return text.erase(std::min(text.rfind(": ", at), text.size() - 2) + 1, 1);
    case 3: return text.erase(std::min(text.rfind("\n  ", at), text.size() - 2) + 1, 1 + (random() % 2));
    default: return text.insert(at, slips[random() % slips.size()]);
  }
}

TEST_SUITE_BEGIN("real_typos");

TEST_CASE("a manifest that is cut or mistyped reads as it does to kubectl, or is refused") {
  const std::string all = public_manifests("");
  if (all.empty()) return;
  const Words documents = documents_under(all);
  const auto count = static_cast<unsigned>(parse_integer(environment("DAVIT_TYPO_SEEDS")).value_or(1'000));
  const Folder folder;
  std::vector<std::pair<std::string, Object>> accepted;
  for (unsigned seed = 1; seed <= count; ++seed) {
    std::mt19937 random(seed);
    const std::string text = with_typo(documents[random() % documents.size()], random);
    const manifest::Loaded loaded = manifest::objects_in({{"seed " + std::to_string(seed), text}});
    if (!loaded.problems.empty() || loaded.objects.size() != 1) continue;
    // What the server would refuse, kubectl does not print.
    const Object& read = loaded.objects.front();
    if (!kinds::normalize(read).errors.empty() || split(read.api_version(), '/').size() > 2) continue;
    folder.write(std::to_string(1'000'000 + seed) + ".yaml", text);
    accepted.emplace_back(text, read);
  }
  MESSAGE("accepted: ", accepted.size(), " of ", count);
  CHECK(accepted.size() > count / 4);
  CHECK(accepted.size() < count);

  const Ran printed = Cluster::shared().try_kubectl("patch --local --type json -p [] -o json -f " + folder.path());
  REQUIRE_MESSAGE(printed.code == 0, printed.err);
  const Objects theirs = objects(printed.out);
  REQUIRE(theirs.size() == accepted.size());
  for (std::size_t i = 0; i < theirs.size(); ++i) {
    const Object& ours = accepted[i].second;
    CHECK_MESSAGE(to_json(Json::diff(ours.body(), theirs[i].body())) == "[]", ours.source().file, "\n",
                  accepted[i].first);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
