#include "state/revisions.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kube/requests.hpp"
#include "manifest/document.hpp"
#include "plan/foreign_objects.hpp"
#include "state/lock.hpp"
#include "state/record_store.hpp"

namespace davit::state {
namespace {

// A Secret holds 1 MiB.
constexpr std::size_t part_bytes = std::size_t{900} * 1024;

Input unpack(const std::vector<std::string>& parts, const Revision& revision) {
  return decode_input(parse_json(gunzip(join(parts, ""), 4 * manifest::max_input_bytes).value_or("")).value_or(Json()),
                      fmt::format("revision {}", revision.number));
}

}  // namespace

void describe_chart(const Input& input, Revision& revision) {
  if (const std::optional<RenderedChart>& chart = input.chart) {
    std::tie(revision.chart, revision.chart_version, revision.release_name, revision.release_revision) =
        std::tie(chart->name, chart->version, chart->release_name, chart->release_revision);
  }
}

std::vector<std::string> pack(const Input& input, Revision& revision) {
  const std::string packed = gzip(encode_input(input, Json::object()));
  std::vector<std::string> parts;
  for (std::size_t start = 0; start < packed.size(); start += part_bytes) {
    parts.push_back(packed.substr(start, part_bytes));
  }
  revision.manifests = random_hex(10);
  revision.parts = std::ssize(parts);
  return parts;
}

void store_parts(kube::Batch& batch, const Record& record, const Revision& revision,
                 const std::vector<std::string>& parts, ApiError& first_error) {
  const std::vector<ObjectId> ids = parts_of(record.app, revision);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Json body = {{"apiVersion", "v1"},
                 {"kind", ids[i].kind},
                 {"type", plan::revision_label},
                 {"metadata", {{"name", ids[i].name}}}};
    body["metadata"]["labels"][plan::revision_label] = record.id;
    body["metadata"]["ownerReferences"].push_back({{"apiVersion", "v1"},
                                                   {"kind", kinds::config_map.kind},
                                                   {"name", plan::record_id(record.app).name},
                                                   {"uid", record.uid}});
    body["data"]["manifests"] = base64_encode(parts[i]);
    kube::Request request = kube::create(kinds::resource_of(kinds::secret), record.app.ns, body);
    request.attempts = 8;
    // The name is random, so a conflict is with an earlier attempt of this same write.
    batch.send(std::move(request), [&first_error](const kube::Reply& reply) {
      if (!first_error && !reply.error.is(Reason::conflict)) first_error = reply.error;
    });
  }
}

std::vector<std::string> read_parts(kube::Client& client, const AppName& app, const Revision& revision) {
  std::vector<std::string> parts;
  for (const ObjectId& id : parts_of(app, revision)) {
    const kube::Reply reply = client.call(kube::get(kinds::resource_of(kinds::secret), id, kube::Detail::whole));
    if (reply.error.absent()) return {};
    if (reply.error) throw kube::error_from(reply.error, fmt::format("read revision {}", revision.number));
    parts.push_back(base64_decode(text_at(reply.body, "data.manifests")).value_or(""));
  }
  return parts;
}

Input load_revision(kube::Client& client, const AppName& app, const Revision& revision) {
  const std::vector<std::string> parts = read_parts(client, app, revision);
  if (parts.empty()) {
    throw Error(
        fmt::format("the manifests of revision {} are not stored", revision.number),
        "A deploy that changes something stores them, unless it has --history-max 0 or no right to create Secrets.");
  }
  return unpack(parts, revision);
}

std::optional<Input> last_input(kube::Client& client, const Record& record, bool of_whole_app) {
  for (const Revision& each : record.revisions | std::views::reverse) {
    if (each.description == "delete") continue;
    const std::vector<std::string> parts = read_parts(client, record.app, each);
    if (parts.empty()) break;
    Input input = unpack(parts, each);
    if (!of_whole_app || !input.options.kapp.is_partial()) return input;
  }
  return std::nullopt;
}

const Revision& revision_numbered(const Record& record, std::int64_t number) {
  const auto found = std::ranges::find(record.revisions, number, &Revision::number);
  if (found == record.revisions.end()) {
    throw Error(fmt::format("the app {} has no revision {}", record.app.name, number), see_history(record.app));
  }
  return *found;
}

const Revision& last_good_before_current(const Record& record) {
  const std::int64_t number = rollback_target(record.revisions, /*before_current=*/true);
  if (number == 0) {
    throw Error(fmt::format("the app {} has no earlier revision that succeeded", record.app.name),
                see_history(record.app));
  }
  return revision_numbered(record, number);
}

const Revision& last_deployed(const Record& record) {
  const auto found = std::find_if(record.revisions.rbegin(), record.revisions.rend(),
                                  [](const Revision& each) { return each.description != "delete"; });
  if (found == record.revisions.rend()) throw Error(fmt::format("the app {} has no revision", record.app.name));
  return *found;
}

std::size_t collect_history(kube::Client& client, const AppName& app, std::size_t most, Duration timeout) {
  Lock lock(client);
  Record record = lock_record(client, lock, app, timeout);
  const std::size_t before = record.revisions.size();
  kube::Batch batch(client);
  for (const Revision& revision : trim_history(record.revisions, most)) delete_manifests(batch, app, revision);
  batch.wait();
  if (const ApiError error = lock.unlock(record)) throw kube::error_from(error, "save the app's record");
  return before - record.revisions.size();
}

std::string see_history(const AppName& app, const CommandLine& connection_flags) {
  return "See: " + shell_line({"davit", "history", "-a", app.name, "-n", app.ns}, connection_flags);
}

}  // namespace davit::state
