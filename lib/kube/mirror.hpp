// A local copy of a collection that is kept current: by a watch where that is allowed, else by polling the list, else
// by polling the objects that someone follows.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "kube/requests.hpp"

namespace davit::kube {

// Splits the bytes of a watch into its events.
class WatchStream {
 public:
  std::vector<Json> feed(std::string_view bytes);

 private:
  std::string rest_;
};

class Mirror {
 public:
  // `on_change` gets the name of the object that changed, or "" when any may have.
  Mirror(Client& client, Collection collection, std::function<void(const std::string&)> on_change);
  ~Mirror();
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;

  // Whether the first list has been answered, even if with a refusal.
  [[nodiscard]] bool started() const { return started_; }
  // Whether objects() is the whole collection.
  [[nodiscard]] bool complete() const { return started_ && !by_name_; }
  [[nodiscard]] const std::map<std::string, Object>& objects() const { return objects_; }
  // Why the last read failed, if it did.
  [[nodiscard]] const Refusal& trouble() const { return trouble_; }

  void follow(const std::string& name);
  void unfollow(const std::string& name) { followed_.erase(name); }

  enum class Presence : std::uint8_t { unknown, present, gone };
  struct Sighting {
    Presence presence = Presence::unknown;
    const Object* object = nullptr;  // For one that is gone, its last state, if that was seen.
  };

  // What became of `known`, which must be followed. Never a state older than its own.
  [[nodiscard]] Sighting look(const Object& known) const;

 private:
  void list_all();
  void take_list(const Listing& listing);
  void start_watch();
  void take_event(Json event);
  void poll(const std::string& name);
  void later(std::function<void()> action);

  Client& client_;
  Collection collection_;
  std::function<void(const std::string&)> on_change_;
  std::map<std::string, Object> objects_;
  std::map<std::string, Object> deleted_;
  std::map<std::string, bool> followed_;  // Whether it has been polled since.
  std::string version_;
  Refusal trouble_;
  bool started_ = false;
  bool by_name_ = false;
  bool may_watch_ = true;
  bool must_relist_ = false;
  int idle_rounds_ = 0;
  std::optional<http::Transport::Id> watch_;
  http::Lifetime lifetime_;
};

}  // namespace davit::kube
