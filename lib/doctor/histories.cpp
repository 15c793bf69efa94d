#include "doctor/histories.hpp"

#include <ranges>

#include <fmt/core.h>

#include "deploy/order_preview.hpp"
#include "doctor/records.hpp"
#include "object/other_tools.hpp"
#include "observe/reads.hpp"
#include "state/record_store.hpp"
#include "state/revisions.hpp"

namespace davit::doctor {
namespace {

// Each may take a request for every revision.
constexpr std::size_t most_histories = 50;

diagnosis::History history_of(kube::Client& client, const state::Record& record, const Discovery& discovery) {
  diagnosis::History history{record.app};
  std::set<ObjectId> seen;
  for (const state::Revision& revision : record.revisions | std::views::reverse) {
    if (revision.parts == 0 || state::read_parts(client, record.app, revision).empty()) continue;
    const state::Input input = state::load_revision(client, record.app, revision);
    for (Object& each : deploy::applied_objects(input.options, input.documents, discovery)) {
      if (const auto account = record.settings.accounts.find(each.id()); account != record.settings.accounts.end()) {
        each.edit([&](Json& body) {
          for (const auto& [key, value] : account->second.annotations) body["metadata"]["annotations"][key] = value;
        });
      }
      if (&revision == &record.revisions.back() && record.inventory.contains(each.id()))
        history.wanted.insert(each.id());
      if (!is_hook(each.body()) && seen.insert(each.id()).second) history.manifests.push_back(std::move(each));
    }
  }
  return history;
}

}  // namespace

const std::vector<state::Record>& Histories::records(Diagnostics& unseen) {
  for (const std::string& ns : {std::string(), ns_}) {
    try {
      if (!records_) records_ = state::list_records(client_, ns, unseen);
    } catch (const Error& error) {
      if (ns != ns_) continue;
      unseen.push_back({error.what()});
      records_.emplace();
    }
  }
  return records_ ? *records_ : records_.emplace();
}

std::vector<diagnosis::History> Histories::around(const diagnosis::Findings& findings, plan::ClusterState& cluster,
                                                  Diagnostics& unseen) {
  std::vector<const diagnosis::Cause*> causes;
  for (const diagnosis::Finding& finding : findings) {
    for (const diagnosis::Link* link : diagnosis::links_in(finding.chain)) {
      if (link->cause && link->cause->certainty != diagnosis::Certainty::passing &&
          link->cause->code != diagnosis::Code::claim_in_use)
        causes.push_back(&*link->cause);
    }
  }
  if (causes.empty()) return {};
  const std::set<std::string> marking = observe::until_answered(client_, cluster, [&] {
    diagnosis::Access access(cluster);
    std::set<std::string> names;
    for (const diagnosis::Cause* cause : causes) {
      for (const AppName& app : diagnosis::apps_around(*cause, access)) names.insert(app.str());
    }
    return names;
  });
  std::vector<const state::Record*> chosen;
  std::set<std::string> stacks;
  for (const state::Record& record : records(unseen)) {
    const bool lists_it = std::ranges::any_of(
        causes, [&](const diagnosis::Cause* cause) { return record.inventory.contains(cause->lacking); });
    if (is_of_fix(record) || (!marking.contains(record.app.str()) && !lists_it)) continue;
    chosen.insert(marking.contains(record.app.str()) ? chosen.begin() : chosen.end(), &record);
    if (!record.settings.stack.empty()) stacks.insert(record.settings.stack);
  }
  for (const state::Record& record : records(unseen)) {
    if (stacks.contains(record.settings.stack) && !is_among(&record, chosen)) chosen.push_back(&record);
  }
  std::vector<diagnosis::History> histories;
  for (const state::Record* record : chosen | std::views::take(most_histories)) {
    try {
      histories.push_back(history_of(client_, *record, cluster.discovery));
    } catch (const Error& error) {
      unseen.push_back({fmt::format("the history of the app {}: {}", record->app.str(), error.what())});
    }
  }
  return histories;
}

}  // namespace davit::doctor
