#include "observe/facts.hpp"

#include "kube/requests.hpp"

namespace davit::observe {
namespace {

// A kind whose conversion webhook is down keeps asking to be tried again.
constexpr int attempts_for_facts = 3;

void read_answer(kube::Client& client, const ApiResource& resource, const diagnosis::Query& query,
                 const std::function<void(diagnosis::Answer)>& done) {
  const kube::Detail detail = query.whole ? kube::Detail::whole : kube::Detail::metadata;
  const auto answer = [done](Objects objects, const ApiError& error) {
    kube::throw_if_fatal(error);
    done({std::move(objects), error.absent() ? ApiError{} : error});
  };
  if (query.name.empty()) {
    kube::list(client, {resource, query.ns, detail, query.labels, "", query.fields, attempts_for_facts},
               [answer](kube::Listing listing) { answer(std::move(listing.objects), listing.error); });
    return;
  }
  kube::Request request = kube::get(resource, {resource.group, resource.kind, query.ns, query.name}, detail);
  request.attempts = attempts_for_facts;
  request.passes_on_warnings = false;
  client.send(std::move(request), [answer, resource, detail](kube::Reply reply) {
    answer(reply.error ? Objects{} : Objects{kube::object_from(std::move(reply.body), resource, detail)}, reply.error);
  });
}

}  // namespace

void gather(kube::Client& client, const http::Lifetime& lifetime, diagnosis::Facts& facts,
            std::function<void()> diagnose, std::function<void()> done) {
  diagnose();
  const std::set<diagnosis::Query> wanted = facts.take_wanted();
  if (wanted.empty()) {
    done();
    return;
  }
  const auto pending = std::make_shared<std::size_t>(wanted.size());
  const auto again = std::make_shared<std::function<void()>>(
      [&client, &lifetime, &facts, diagnose = std::move(diagnose), done = std::move(done)] {
        gather(client, lifetime, facts, diagnose, done);
      });
  for (const diagnosis::Query& query : wanted) {
    read_answer(client, *facts.discovery.preferred(query.kind), query,
                lifetime.wrap([&facts, query, pending, again](diagnosis::Answer answer) {
                  facts.add(query, std::move(answer));
                  if (--*pending == 0) (*again)();
                }));
  }
}

}  // namespace davit::observe
