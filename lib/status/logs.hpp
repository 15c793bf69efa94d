// Reads the logs of a changing set of pods.
#pragma once

#include "kube/informer.hpp"

namespace davit::status {

struct LogLine {
  ObjectId pod;
  std::string container;
  std::string time;
  std::string text;
};

struct LogChoice {
  std::set<std::string> namespaces;
  // `is_new` for a pod that was not there when the reading began.
  std::function<bool(const Object& pod, const std::string& container, bool is_new)> wants;
  std::int64_t lines = 10;  // Of what a container has written so far; negative for all.
  bool follow = false;
};

// The pods that these objects are or made, at any remove that their names give away.
LogChoice pods_of(const Objects& objects);

class LogReader {
 public:
  // Returns once it knows the pods that there are. Lines come while the client's loop runs.
  LogReader(kube::Client& client, LogChoice choice, std::function<void(LogLine)> on_line,
            std::function<void(const Diagnostic&)> on_error);
  ~LogReader();
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;

  [[nodiscard]] bool has_pods() const { return !streams_.empty(); }
  [[nodiscard]] bool idle() const { return open_ == 0 && queue_.empty(); }

  // Gives the containers that have ended a few seconds to be read to their end.
  void drain();

 private:
  struct Stream {
    LogLine last;
    kube::LogQuery query;
    std::string rest;
    std::optional<http::Transport::Id> id;
    bool ended = false;
    int failures = 0;
  };

  void on_change(const std::string& ns, const ObjectId& pod);
  void consider(const Object& pod, bool at_start);
  void pump();
  void take(Stream& stream, std::string_view bytes);
  void closed(Stream& stream, const ApiError& error);

  kube::Client& client_;
  LogChoice choice_;
  std::function<void(LogLine)> on_line_;
  std::function<void(const Diagnostic&)> on_error_;
  std::map<std::string, std::unique_ptr<kube::Informer>> informers_;
  std::set<std::string> listed_;
  std::set<std::string> old_pods_;
  std::map<std::tuple<std::string, std::string, std::int64_t>, Stream> streams_;  // By pod, container and restart.
  std::deque<Stream*> queue_;
  std::size_t open_ = 0;
  http::Lifetime lifetime_;
};

}  // namespace davit::status
