#include "stack/threads.hpp"

#include <condition_variable>
#include <future>

namespace davit::stack {

void run_in_order(const graph::Dag& order, std::size_t most, const std::function<bool(graph::Node)>& step,
                  const std::function<bool()>& goes_on) {
  apply::Scheduler scheduler(order, most);
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<graph::Node> ended;
  std::exception_ptr thrown;
  std::map<graph::Node, std::future<bool>> running;
  const auto work = [&](graph::Node node) {
    bool succeeded = false;
    std::exception_ptr own;
    try {
      succeeded = step(node);
    } catch (...) {
      own = std::current_exception();
    }
    const std::scoped_lock lock(mutex);
    if (!thrown) thrown = own;
    ended.push_back(node);
    changed.notify_one();
    return succeeded;
  };
  while (!scheduler.finished()) {
    if (!goes_on()) scheduler.halt();
    while (const auto node = scheduler.start_next()) running[*node] = std::async(std::launch::async, work, *node);
    std::unique_lock lock(mutex);
    changed.wait_for(lock, std::chrono::milliseconds(50), [&] { return !ended.empty(); });
    const std::vector<graph::Node> nodes = std::exchange(ended, {});
    lock.unlock();
    for (const graph::Node node : nodes)
      running.extract(node).mapped().get() ? scheduler.settled(node) : scheduler.failed(node);
  }
  if (thrown) std::rethrow_exception(thrown);
}

void run_each(std::size_t count, std::size_t most, const std::function<void(std::size_t)>& step) {
  run_in_order(graph::Dag(count), most, [&](graph::Node node) {
    step(node);
    return true;
  });
}

std::shared_ptr<kube::Client> Clients::take(kinds::SecretMask* secrets) {
  std::unique_ptr<kube::Client> client;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    client = std::move(idle_.back());
    idle_.pop_back();
  } else {
    client = std::make_unique<kube::Client>(cluster_, listeners_);
  }
  client->secrets() = secrets != nullptr ? std::move(*secrets) : kinds::SecretMask();
  return {client.release(), [this, secrets](kube::Client* used) {
            std::unique_ptr<kube::Client> owned(used);
            if (secrets != nullptr) *secrets = std::move(used->secrets());
            // After an error, requests may still be under way.
            constexpr std::size_t most_idle = 16;
            const std::scoped_lock lock(mutex_);
            if (used->is_idle() && idle_.size() < most_idle) idle_.push_back(std::move(owned));
          }};
}

}  // namespace davit::stack
