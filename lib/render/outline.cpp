#include "render/outline.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.hpp"
#include "kinds/crd_changes.hpp"
#include "kinds/workloads.hpp"

namespace davit::render {
namespace {

constexpr std::size_t fewest_to_share = 3;

bool is_essential(const diff::Change& change) {
  const std::string last = lower(change.path.substr(change.path.rfind('.') + 1));
  return !diff::image_after(change).empty() || contains(change.path, ".image.") ||
         is_among(last, {"image", "replicas", "minreplicas", "maxreplicas"});
}

// A label is the same change whether it is the object's or its pods'.
diff::Change with_short_path(diff::Change change) {
  for (const std::string kind : {"label", "annotation"}) {
    const std::string map = "etadata." + kind + "s";  // Operators spell it podMetadata too.
    const std::size_t found = change.path.rfind(map);
    const std::string key = found == std::string::npos ? "" : change.path.substr(found + map.size());
    if (key.starts_with('.')) change.path = fmt::format("{} {}", kind, key.substr(1));
    if (key.starts_with("[\"")) change.path = fmt::format("{} {}", kind, key.substr(2, key.size() - 4));
  }
  return change;
}

// Empty for a change that is never shown as one with others: two masked values may well differ.
std::string identity_of(const diff::Change& change) {
  const std::string values =
      to_json(Json::array({change.before ? *change.before : Json(), change.after ? *change.after : Json()}));
  if (is_essential(change) || diff::has_mask(change)) return {};
  return with_short_path(change).path + "\n" + change.taken_from + "\n" + values;
}

bool is_summarised(const plan::Step& step, const diff::Change& change) {
  if (!step.live) return false;
  if (kinds::is_role(step.id())) return is_within(change.path, "rules");
  return step.object.is(kinds::crd) && change.path.starts_with("spec.versions[") && contains(change.path, "].schema");
}

Detail image_detail(const plan::Step& step, const diff::Change& change, std::size_t width) {
  const std::string after = diff::image_after(change);
  const std::string before = change.before ? text_of(*change.before) : "(none)";
  const std::size_t name = change.path.rfind("[name=");
  std::string label = name == std::string::npos ? change.path : "image";
  if (change.after && change.after->is_array()) label = "image in " + label.substr(label.rfind('.') + 1);
  const bool names_container = name != std::string::npos && kinds::containers_of(step.object).size() > 1;
  const std::string container = names_container ? change.path.substr(name + 6, change.path.rfind(']') - name - 6) : "";
  const std::string of_container = names_container ? " of " + container : "";
  const std::string owner = step.previous_owner ? "" : owner_note(change);
  const std::string whole = fmt::format("{}{}: {} -> {}", label, of_container, before, after);
  const std::size_t tag = after.find(':', after.rfind('/') + 1);
  if (whole.size() <= width || tag == std::string::npos || !before.starts_with(after.substr(0, tag + 1))) {
    return {.text = whole + owner};
  }
  if (label != "image" || !contains(after, container)) label += of_container;
  return {.text = fmt::format("{}: {} (was {}){}", label, after, before.substr(tag + 1), owner)};
}

Details essential_details(const plan::Step& step, const diff::Change& change, std::size_t width) {
  if (diff::image_after(change).empty()) return details_of(change, 0);
  return {image_detail(step, change, width)};
}

Details summary_details(const plan::Step& step) {
  if (!step.object.is(kinds::crd) || !step.live) return rights_details(step);
  if (std::ranges::none_of(step.changes(), [&](const diff::Change& each) { return is_summarised(step, each); }))
    return {};
  const std::string summary = kinds::summary_of_schema_changes(*step.live, step.object);
  return {{.text = summary.empty() ? "its schema changes" : summary}};
}

// A version that comes or goes would bring its whole schema.
Details own_details(const plan::Step& step, const diff::Change& change, std::size_t context) {
  const bool is_version = step.object.is(kinds::crd) && change.path.starts_with("spec.versions[") &&
                          change.path.find(']') + 1 == change.path.size() && (!change.before || !change.after);
  if (!is_version) return details_of(change, context);
  return {{.text = fmt::format("version {} {}", text_at(change.after ? *change.after : *change.before, "name"),
                               change.after ? "added" : "removed")}};
}

Row row_of(const plan::Plan& plan, graph::Node node) {
  const std::string& ns = plan.options.implied_ns();
  return {.action = plan.steps[node].action(),
          .name = plan.steps[node].id().str(ns),
          .note = note_of(plan, node, ns),
          .node = node};
}

struct Sharing {
  const diff::Change* change = nullptr;
  graph::Nodes nodes;
};

using Sharings = std::map<std::pair<plan::Action, std::string>, Sharing>;

Sharings shared_changes(const plan::Plan& plan, const graph::Nodes& nodes) {
  Sharings all;
  for (const graph::Node node : nodes) {
    const plan::Step& step = plan.steps[node];
    for (const diff::Change& change : step.changes()) {
      const std::string identity = is_summarised(step, change) ? "" : identity_of(change);
      if (identity.empty()) continue;
      Sharing& sharing = all[{step.action(), identity}];
      sharing.change = &change;
      if (sharing.nodes.empty() || sharing.nodes.back() != node) sharing.nodes.push_back(node);
    }
  }
  std::erase_if(all, [](const auto& each) { return each.second.nodes.size() < fewest_to_share; });
  return all;
}

// A field that has several new values, as a version label has in a set of many programs, is named once.
Row row_of_values(const std::vector<const Sharing*>& sharings, std::size_t width) {
  Row row{.note = with_short_path(*sharings.front()->change).path + ":"};
  std::set<graph::Node> nodes;
  for (const Sharing* each : sharings) {
    nodes.insert(each->nodes.begin(), each->nodes.end());
    const std::string entry = fmt::format("{} in {}", values_in_line(*each->change), each->nodes.size());
    if (!row.details.empty() && row.details.back().text.size() + entry.size() + 3 <= width) {
      row.details.back().text += ",  " + entry;
    } else {
      row.details.push_back({.text = entry});
    }
  }
  row.name = count_of(nodes.size(), "object");
  row.essential = row.details.size();
  return row;
}

// Changes that the very same objects share stand together. The most widely shared come first.
std::vector<Row> shared_rows(const Sharings& shared, std::size_t context, std::size_t width) {
  std::map<std::pair<std::ptrdiff_t, graph::Nodes>, Row> rows;
  std::map<std::pair<plan::Action, std::string>, std::vector<const Sharing*>> by_path;
  for (const auto& [key, sharing] : shared) {
    const diff::Change change = with_short_path(*sharing.change);
    const bool is_one_line = details_of(change, context).size() == 1;
    by_path[{key.first, is_one_line ? change.path : key.second}].push_back(&sharing);
  }
  std::vector<Row> of_many_values;
  for (auto& [key, sharings] : by_path) {
    if (sharings.size() >= fewest_to_share) {
      std::ranges::stable_sort(sharings, std::greater(), [](const Sharing* each) { return each->nodes.size(); });
      of_many_values.emplace_back(row_of_values(sharings, width)).action = key.first;
      continue;
    }
    for (const Sharing* each : sharings) {
      Row& row = rows[{-std::ssize(each->nodes), each->nodes}];
      row.action = key.first;
      row.name = count_of(each->nodes.size(), "object");
      append(row.details, details_of(with_short_path(*each->change), context));
    }
  }
  append(of_many_values, values_of(std::move(rows)));
  return of_many_values;
}

// Of a checksum or a bundle of certificates, only that it changes is news.
void shorten_values(Details& lines) {
  static const RE2 digest(R"(( [0-9a-f]{8})[0-9a-f]{56} -> ([0-9a-f]{8})[0-9a-f]{56}$)");
  static const RE2 encoded(" [A-Za-z0-9+/]{200,}=*");
  for (Detail& each : lines) {
    RE2::Replace(&each.text, digest, R"(\1... -> \2...)");
    if (each.mark == 0) RE2::GlobalReplace(&each.text, encoded, " (long base64)");
  }
}

}  // namespace

std::vector<Row> outline(const plan::Plan& plan, std::size_t context, std::size_t width) {
  const graph::Nodes nodes = steps_to_show(plan);
  const Sharings shared = shared_changes(plan, nodes);
  std::vector<Row> rows = shared_rows(shared, context, width);
  for (const graph::Node node : nodes) {
    const plan::Step& step = plan.steps[node];
    Row row = row_of(plan, node);
    Details others = summary_details(step);
    for (const diff::Change& change : step.changes()) {
      if (is_summarised(step, change) || shared.contains({step.action(), identity_of(change)})) continue;
      if (is_essential(change) && !step.object.is(kinds::crd))
        append(row.details, essential_details(step, change, width));
      const bool is_shown =
          is_essential(change) && !step.object.is(kinds::crd) && !(change.after && change.after->is_structured());
      if (!is_shown) append(others, own_details(step, change, context));
    }
    row.essential = row.details.size();
    append(row.details, std::move(others));
    if (!step.upgrade.substeps.empty()) {
      // These are never cut off, and come before the changes that may be.
      const Details substeps = substep_details(step);
      row.details.insert(row.details.begin() + static_cast<std::ptrdiff_t>(row.essential), substeps.begin(),
                         substeps.end());
      row.essential += substeps.size();
    }
    const bool is_all_shared = row.details.empty() && !step.changes().empty() && row.note.empty();
    if (!is_all_shared || row.action != plan::Action::update) rows.push_back(std::move(row));
  }
  for (Row& each : rows) shorten_values(each.details);
  return rows;
}

std::vector<Row> rows_in_full(const plan::Plan& plan, std::size_t context) {
  std::vector<Row> rows;
  for (const graph::Node node : steps_to_show(plan)) {
    Row& row = rows.emplace_back(row_of(plan, node));
    row.details = details_of(plan.steps[node], context);
    row.essential = row.details.size();
  }
  return rows;
}

}  // namespace davit::render
