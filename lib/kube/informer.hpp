// A local copy of a collection that is kept current: by a watch where that is allowed, else by polling the list, else
// by polling the objects that someone follows.
#pragma once

#include <ranges>

#include "kube/requests.hpp"

namespace davit::kube {

// Splits the bytes of a watch into its events.
class WatchStream {
 public:
  std::vector<Json> feed(std::string_view bytes);

 private:
  std::string rest_;
};

class Informer {
 public:
  // The callback gets the object that changed, or an id without a name when any may have.
  using OnChange = std::function<void(const ObjectId&)>;
  using Cache = std::map<ObjectId, Object>;

  Informer(Client& client, Collection collection, OnChange on_change);
  ~Informer();
  Informer(const Informer&) = delete;
  Informer& operator=(const Informer&) = delete;

  // Whether the first list has been answered, even if with an error.
  [[nodiscard]] bool started() const { return started_; }
  // Whether objects() is the whole collection.
  [[nodiscard]] bool complete() const { return started_ && !by_name_; }
  // Whether it is kept current by asking again and again.
  [[nodiscard]] bool polls() const { return started_ && !watch_; }
  [[nodiscard]] const Cache& objects() const { return objects_; }
  [[nodiscard]] std::ranges::subrange<Cache::const_iterator> objects_in(const std::string& ns) const;
  // Why the last read failed, if it did.
  [[nodiscard]] const ApiError& last_error() const { return last_error_; }

  void follow(const ObjectId& id);
  void unfollow(const ObjectId& id) { followed_.erase(id); }

  enum class Presence : std::uint8_t { unknown, present, gone };
  struct CacheLookup {
    Presence presence = Presence::unknown;
    const Object* object = nullptr;  // For one that is gone, its last state, if that was seen.
  };

  // What became of `known`, which must be followed. Never a state older than its own.
  [[nodiscard]] CacheLookup look(const Object& known) const;

 private:
  void list_all();
  void take_list(const Listing& listing);
  void start_watch();
  void take_event(Json event);
  void poll(const ObjectId& id);
  void later(std::function<void()> action);

  Client& client_;
  Collection collection_;
  OnChange on_change_;
  Cache objects_;
  Cache deleted_;
  std::map<ObjectId, bool> followed_;  // Whether it has been polled since.
  std::string version_;
  ApiError last_error_;
  bool started_ = false;
  bool by_name_ = false;
  bool may_watch_ = true;
  bool must_relist_ = false;
  int idle_rounds_ = 0;
  std::optional<http::Transport::Id> watch_;
  http::Lifetime lifetime_;
};

}  // namespace davit::kube
