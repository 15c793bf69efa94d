#include "plan/history.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "kinds/names.hpp"

namespace davit::plan {
namespace {

bool is_good(const Revision& revision) {
  return revision.outcome == outcome_succeeded && revision.description != "delete";
}

}  // namespace

std::vector<ObjectId> parts_of(const AppName& app, const Revision& revision) {
  constexpr std::size_t longest_name = 200;
  const std::string name = app.name.size() <= longest_name ? app.name : sha256_hex(app.name);
  std::vector<ObjectId> parts;
  for (std::int64_t part = 1; part <= revision.parts; ++part) {
    parts.push_back(make_id(kinds::secret, app.ns, fmt::format("davit.{}.{}.{}", name, revision.manifests, part)));
  }
  return parts;
}

std::int64_t rollback_target(const std::vector<Revision>& revisions, bool before_current) {
  for (auto each = revisions.rbegin(); each != revisions.rend(); ++each) {
    if (each->rollback_to > 0 && each->outcome != outcome_succeeded) return each->rollback_to;
    if (is_good(*each) && (!before_current || each != revisions.rbegin())) return each->number;
  }
  return 0;
}

std::vector<Revision> trim_history(std::vector<Revision>& revisions, std::size_t most) {
  std::vector<Revision> kept;
  std::vector<Revision> expired;
  const std::int64_t target = rollback_target(revisions, /*before_current=*/false);
  std::ranges::reverse(revisions);
  for (Revision& each : revisions) {
    const bool stays = kept.size() < (most == 0 ? usual_history : most) || each.number == target;
    if (!stays || most == 0) expired.push_back(each);
    if (most == 0) {
      each.manifests.clear();
      each.parts = 0;
    }
    if (stays) kept.push_back(each);
  }
  revisions.assign(kept.rbegin(), kept.rend());
  return expired;
}

}  // namespace davit::plan
