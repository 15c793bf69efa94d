// Waits, by watching, until objects are ready or gone. Every wait is bounded.
#pragma once

#include "apply/watch_scopes.hpp"
#include "kube/informer.hpp"

namespace davit::apply {

struct WaitResult {
  enum class Kind : std::uint8_t {
    done,
    doubtful,  // It counts as done, with `detail` as a warning.
    failed,
    timed_out,
    stopped,
  };

  Kind kind = Kind::done;
  std::string detail;
  Object last_seen;
  bool at_once = false;
  Duration timeout{};
  std::string hint;
};

// The plan and the scopes must outlive the waiter.
class Waiter {
 public:
  using Done = std::function<void(const WaitResult&)>;
  struct Callbacks {
    std::function<void(const plan::Step&, const std::string&)> on_progress;
    std::function<void(const plan::Step&)> on_unblock;
    std::function<bool(graph::Node)> is_under_way;
  };

  Waiter(kube::Client& client, const plan::Plan& plan, const WatchScopes& scopes, Duration timeout,
         Callbacks callbacks);

  // Calls back once all that happens to the step's object, or to its pods, will be seen; with whether they can be.
  void watch_object(const plan::Step& step, std::function<void(bool)> then);
  void watch_pods(const plan::Step& step, std::function<void(bool)> then);

  // `known` is the latest state that the caller has seen. `done` may be called at once.
  void until_ready(const plan::Step& step, const Object& known, Done done);
  void until_gone(const plan::Step& step, const Object& known, Done done);
  void until_pods_gone(const plan::Step& step, Done done);

  // For an object that someone else is to make. Its kind need not be served yet.
  void until_exists(const plan::Step& step, Duration timeout, Done done);

  struct Held {
    const plan::Step* step;
    Object object;
  };
  // What has been waited for that long to go, and says that something holds it.
  [[nodiscard]] std::vector<Held> held(Duration at_least) const;

  // Ends the step's wait as failed.
  void give_up(const plan::Step& step, const std::string& why);
  // Ends every wait as stopped.
  void stop_all();

  // The step will wait no more.
  void forget(const plan::Step& step);
  // Stops looking where no step looks, if that costs requests or connections. Not for use inside a
  // callback.
  void drop_idle_informers();

 private:
  struct Wait;
  struct SharedInformer {
    std::unique_ptr<kube::Informer> informer;
    std::multimap<ObjectId, std::shared_ptr<Wait>> waits;  // By the object whose change would matter.
    std::size_t users = 0;
    std::vector<std::function<void(bool)>> starting;
  };

  SharedInformer& informer_of(const plan::Step& step);
  SharedInformer& pods_of(const plan::Step& step);
  SharedInformer& informer_for(const plan::Step& user, const kube::Collection& collection);
  void when_started(SharedInformer& shared, std::function<void(bool)> then);
  void begin(Wait wanted, std::optional<Duration> timeout = std::nullopt);
  void on_change(SharedInformer& shared, const ObjectId& id);
  void check(const std::shared_ptr<Wait>& wait);
  void announce_later(const std::shared_ptr<Wait>& wait);
  void finish(const std::shared_ptr<Wait>& wait, WaitResult::Kind kind, std::string detail, std::string hint = {});

  kube::Client& client_;
  const plan::Plan& plan_;
  const WatchScopes& scopes_;
  Duration timeout_;
  Callbacks callbacks_;
  std::map<ObjectId, std::size_t> waiting_steps_;  // How many steps wait, by kind and namespace.
  std::map<std::string, SharedInformer> informers_;
  std::map<const plan::Step*, std::set<std::string>> used_;  // The keys of the informers that each step uses.
  std::set<std::string> idle_;                               // The keys of the informers without users.
  http::Lifetime lifetime_;
};

}  // namespace davit::apply
