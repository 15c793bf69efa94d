#include "http/transport.hpp"

#include <array>
#include <unistd.h>

#include <curl/curl.h>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "http/url.hpp"

namespace davit::http {
namespace {

using Clock = std::chrono::steady_clock;

long milliseconds(Duration duration) {
  return static_cast<long>(std::chrono::ceil<std::chrono::milliseconds>(duration).count());
}

Failure failure_of(CURLcode code, bool connected) {
  switch (code) {
    case CURLE_OK: return Failure::none;
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY: return Failure::no_connection;
    case CURLE_OPERATION_TIMEDOUT: return connected ? Failure::broken : Failure::no_connection;
    case CURLE_PEER_FAILED_VERIFICATION: return Failure::untrusted_server;
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_WRITE_ERROR: return Failure::bad_setup;
    default: return Failure::broken;
  }
}

// Connections that only the requests of this pool use.
using Pool = std::shared_ptr<CURLSH>;

Pool new_pool() {
  Pool pool(curl_share_init(), curl_share_cleanup);
  curl_share_setopt(pool.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
  return pool;
}

// For a curl that was built without a place for them, as that of the static binary is. Empty if it has its own.
std::string system_ca_file() {
  if (std::string given = environment("SSL_CERT_FILE");
      !given.empty() || curl_version_info(CURLVERSION_NOW)->cainfo != nullptr)
    return given;
  // Debian, Ubuntu, Arch and Alpine; Fedora and RHEL; SUSE; Alpine without its package.
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                           "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(file, R_OK) == 0) return file;
  }
  return "";
}

std::shared_ptr<CURLM> new_multi() {
  static const bool initialised = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
  CURLM* multi = initialised ? curl_multi_init() : nullptr;
  if (multi == nullptr) throw Error("cannot initialise libcurl");
  return {multi, curl_multi_cleanup};
}

}  // namespace

// One request. curl's callbacks only fill buffers, so no exception has to cross them.
class Transport::Transfer {
 public:
  Transfer(Request request, std::function<void(Response)> done, Clock::time_point& heard)
      : request_(std::move(request)), done_(std::move(done)), heard_(heard) {
    if (!handle_) throw Error("out of memory");
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    set(CURLOPT_USERAGENT, ("davit/" + std::string(version())).c_str());
    set(CURLOPT_ACCEPT_ENCODING, "gzip");
    set(CURLOPT_PIPEWAIT, 1L);
    // When a reply outgrows this buffer while curl 7.88 is reading for another stream of the connection, it pauses and
    // may never go on. Memory is used only as far as it is filled.
    set(CURLOPT_BUFFERSIZE, (request_.body ? 2L : 8L) << 20U);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 15L);
    set(CURLOPT_TIMEOUT_MS, milliseconds(request_.timeout));
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_WRITEFUNCTION, &Transfer::take_body);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_HEADERFUNCTION, &Transfer::take_header);
    set(CURLOPT_HEADERDATA, this);
    if (request_.body) {
      set(CURLOPT_POSTFIELDS, request_.body->data());
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body->size()));
    }
    add(headers_, "Expect:");
    for (const std::string& header : request_.headers) add(headers_, header);
    set(CURLOPT_HTTPHEADER, headers_.get());
    set_route(*request_.route);
  }

  [[nodiscard]] CURL* handle() const { return handle_.get(); }

  [[nodiscard]] bool streams() const { return request_.on_data != nullptr; }
  [[nodiscard]] bool has_data() const { return response_.status == 200 && !response_.body.empty(); }
  void use(Pool pool) {
    pool_ = std::move(pool);
    set(CURLOPT_SHARE, pool_.get());
  }
  void deliver_data() { request_.on_data(std::exchange(response_.body, {})); }

  void abandon() { done_({.failure = Failure::broken, .error = "it does not answer"}); }

  void finish(CURLcode code) {
    curl_off_t began = 0;
    curl_easy_getinfo(handle(), CURLINFO_PRETRANSFER_TIME_T, &began);
    response_.failure = failure_of(code, began > 0);
    const char* redirect = nullptr;
    curl_easy_getinfo(handle(), CURLINFO_REDIRECT_URL, &redirect);
    if (redirect != nullptr) response_.redirect = redirect;
    if (code == CURLE_WRITE_ERROR) {
      response_.error = "the reply is too large";
    } else if (code != CURLE_OK) {
      response_.error = error_[0] != '\0' ? error_.data() : curl_easy_strerror(code);
    }
    done_(std::move(response_));
  }

 private:
  using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle(), option, value);
  }

  static void add(List& list, const std::string& line) { list.reset(curl_slist_append(list.release(), line.c_str())); }

  void set_blob(CURLoption option, const std::string& pem) {
    curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_NOCOPY};
    if (!pem.empty()) set(option, &blob);
  }

  void set_route(const Route& route) {
    set_blob(CURLOPT_CAINFO_BLOB, route.ca_pem);
    set_blob(CURLOPT_SSLCERT_BLOB, route.certificate_pem);
    set_blob(CURLOPT_SSLKEY_BLOB, route.key_pem);
    if (!route.ca_pem.empty()) {
      // A blob replaces the system's CA file, but its CA folder would still be trusted.
      set(CURLOPT_CAINFO, static_cast<const char*>(nullptr));
      set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    } else if (const std::string file = system_ca_file(); !file.empty()) {
      set(CURLOPT_CAINFO, file.c_str());
    }
    set(CURLOPT_SSL_VERIFYPEER, route.insecure ? 0L : 1L);
    set(CURLOPT_SSL_VERIFYHOST, route.insecure ? 0L : 2L);
    set(CURLOPT_PROXY, route.proxy.c_str());
    set(CURLOPT_PROXYPORT, usual_port_of_proxy(route.proxy));
    set(CURLOPT_NOPROXY, "");
    if (!route.connect_to.empty()) add(connect_to_, "::" + route.connect_to);
    set(CURLOPT_CONNECT_TO, connect_to_.get());
  }

  static std::size_t take_body(char* data, std::size_t /*size*/, std::size_t count, void* self) noexcept {
    auto& transfer = *static_cast<Transfer*>(self);
    transfer.heard_ = Clock::now();
    if (transfer.response_.body.size() + count > transfer.request_.max_size) return 0;
    transfer.response_.body.append(data, count);
    return count;
  }

  static std::size_t take_header(char* data, std::size_t /*size*/, std::size_t count, void* self) noexcept {
    Response& response = static_cast<Transfer*>(self)->response_;
    static_cast<Transfer*>(self)->heard_ = Clock::now();
    const std::string_view line(data, count);
    if (line.starts_with("HTTP/")) {
      response.status = static_cast<int>(parse_integer(line.substr(line.find(' ') + 1, 3)).value_or(0));
    } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      response.headers.emplace(lower(line.substr(0, colon)), trim(line.substr(colon + 1)));
    }
    return count;
  }

  Request request_;
  std::function<void(Response)> done_;
  Clock::time_point& heard_;
  Response response_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  Pool pool_;
  List headers_{nullptr, curl_slist_free_all};
  List connect_to_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
};

Transport::Transport() : multi_(new_multi()) {}

Transport::~Transport() {
  for (const auto& [id, transfer] : transfers_) curl_multi_remove_handle(multi_.get(), transfer->handle());
}

Transport::Id Transport::send(Request request, std::function<void(Response)> done) {
  const std::size_t connection = request.connection;
  const auto transfer = std::make_shared<Transfer>(std::move(request), std::move(done), heard_);
  if (connection > 0) transfer->use(pools_[connection] ? pools_[connection] : pools_[connection] = new_pool());
  transfers_[++last_id_] = transfer;
  if (transfer->streams()) streams_.insert(last_id_);
  curl_multi_add_handle(multi_.get(), transfer->handle());
  return last_id_;
}

Transport::Id Transport::after(Duration delay, std::function<void()> fire) {
  const Clock::time_point due = Clock::now() + delay;
  timers_[{due, ++last_id_}] = std::move(fire);
  due_[last_id_] = due;
  return last_id_;
}

void Transport::cancel(Id id) {
  if (const auto timer = due_.extract(id)) timers_.erase({timer.mapped(), id});
  abandoned_.erase(id);
  streams_.erase(id);
  if (const auto transfer = transfers_.extract(id)) {
    curl_multi_remove_handle(multi_.get(), transfer.mapped()->handle());
  }
}

// The connections belong to the multi handle, and curl has no other way to close one.
void Transport::reconnect() {
  for (const auto& [id, transfer] : transfers_) curl_multi_remove_handle(multi_.get(), transfer->handle());
  multi_ = new_multi();
  pools_.clear();
  streams_.clear();
  abandoned_.merge(transfers_);
  after({}, [this] {
    while (!abandoned_.empty()) abandoned_.extract(abandoned_.begin()).mapped()->abandon();
  });
}

void Transport::run_until(const std::function<bool()>& done) {
  while (!done()) {
    int running = 0;
    if (const CURLMcode code = curl_multi_perform(multi_.get(), &running); code != CURLM_OK) {
      throw Error(curl_multi_strerror(code));
    }
    const bool streamed = deliver_data();
    const bool finished = finish_transfers();
    if (fire_timers() || streamed || finished) continue;
    Duration pause = std::chrono::milliseconds(100);
    if (!timers_.empty()) pause = std::clamp<Duration>(timers_.begin()->first.first - Clock::now(), {}, pause);
    curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(milliseconds(pause)), nullptr);
  }
}

void Transport::wake() { curl_multi_wakeup(multi_.get()); }

// Any callback may add or cancel transfers, so no iterator is kept across one.
bool Transport::deliver_data() {
  bool any = false;
  for (auto next = streams_.begin(); next != streams_.end();) {
    const Id id = *next;
    const std::shared_ptr<Transfer> transfer = transfers_.at(id);
    any = any || transfer->has_data();
    if (transfer->has_data()) transfer->deliver_data();
    next = streams_.upper_bound(id);
  }
  return any;
}

bool Transport::finish_transfers() {
  bool any = false;
  int left = 0;
  while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &left)) {
    const CURLcode code = message->data.result;
    const auto [id, transfer] =
        *std::ranges::find(transfers_, message->easy_handle, [](const auto& each) { return each.second->handle(); });
    cancel(id);
    transfer->finish(code);
    any = true;
  }
  return any;
}

bool Transport::fire_timers() {
  const Clock::time_point now = Clock::now();
  bool any = false;
  while (!timers_.empty() && timers_.begin()->first.first <= now) {
    const auto timer = timers_.extract(timers_.begin());
    due_.erase(timer.key().second);
    timer.mapped()();
    any = true;
  }
  return any;
}

}  // namespace davit::http
