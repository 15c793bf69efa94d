#include "object/field_rules.hpp"

#include "base/bytes.hpp"
#include "object/field_managers.hpp"

namespace davit {
namespace {

// Leaving such a field out keeps its value, even if that changes again before the write.
bool is_set_by_another(const Json& live, const FieldPath& field) {
  FieldManagers managers(live);
  FieldPath walked;
  for (const PathPart& part : field) {
    if (managers.whole()) return false;
    walked.push_back(part);
    managers =
        part.kind == PathPart::Kind::key ? managers.of_member(part.key) : managers.of_item(value_at(live, walked));
  }
  return !managers.other().empty() && !value_at(live, field).is_structured();
}

}  // namespace

void for_each_field(const Json& root, const FieldPath& path, const std::function<void(const FieldPath&)>& visit) {
  // The last first, so that erasing an item does not move those still to come.
  std::vector<FieldPath> fields = expand(root, path);
  std::ranges::reverse(fields);
  for (const FieldPath& field : fields) visit(field);
}

Json rebased(Json body, const Json& live, const std::vector<Rebase>& rebases) {
  std::vector<FieldPath> left_to_others;
  for (const auto& [path, source] : rebases) {
    if (source == Rebase::Source::none) {
      for_each_field(body, path, [&](const FieldPath& field) { erase_field(body, field); });
      continue;
    }
    for (const FieldPath& field : expand(live, path)) {
      const Json& value = value_at(live, field);
      if (value.is_null() || (source == Rebase::Source::live_if_left_out && !value_at(body, field).is_null())) continue;
      set_field(body, field, value);
      if (is_set_by_another(live, field) && field.back().kind == PathPart::Kind::key) left_to_others.push_back(field);
    }
  }
  for (const FieldPath& field : left_to_others) erase_field(body, field);
  return body;
}

std::string digest_of(const std::vector<Rebase>& rebases, const std::vector<FieldPath>& ignored) {
  if (rebases.empty() && ignored.empty()) return {};
  Json rules = Json::array();
  const auto add = [&](const FieldPath& path, const Json& effect) {
    Json& rule = rules.emplace_back(Json::array({effect}));
    for (const PathPart& part : path) rule.push_back(Json::array({part.kind, part.key, part.index}));
  };
  for (const auto& [path, source] : rebases) add(path, source);
  for (const FieldPath& path : ignored) add(path, "ignored");
  return "/" + sha256_hex(to_json(rules)).substr(0, 8);
}

}  // namespace davit
