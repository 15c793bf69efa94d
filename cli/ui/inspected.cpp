#include "ui/inspected.hpp"

#include "render/json.hpp"

namespace davit::cli {

std::string created_of(const status::Inspected& row) {
  return row.live ? text_at(row.live->body(), "metadata.creationTimestamp") : "";
}

Json inspected_json(const status::Inspected& row) {
  Json entry = render::identity_json(row.id);
  entry.update({{"state", row.state},
                {"detail", row.detail},
                {"rule", row.rule},
                {"created", created_of(row)},
                {"depth", row.depth}});
  return entry;
}

}  // namespace davit::cli
