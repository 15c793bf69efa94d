#include "kube/informer.hpp"

#include "base/text.hpp"

namespace davit::kube {
namespace {

// Versions that are not numbers, as an aggregated server's may be, are taken to be current.
bool is_older(const std::string& version, const std::string& other) {
  const auto a = parse_integer(version);
  const auto b = parse_integer(other);
  return a && b && *a < *b;
}

}  // namespace

std::vector<Json> WatchStream::feed(std::string_view bytes) {
  std::vector<Json> events;
  for (std::size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    rest_ += bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
    // A damaged event becomes null, which the reader takes as an error.
    if (!trim(rest_).empty()) events.push_back(parse_json(rest_).value_or(Json()));
    rest_.clear();
  }
  rest_ += bytes;
  return events;
}

Informer::Informer(Client& client, Collection collection, OnChange on_change)
    : client_(client), collection_(std::move(collection)), on_change_(std::move(on_change)) {
  list_all();
}

Informer::~Informer() {
  if (watch_) client_.close_stream(*watch_);
}

std::ranges::subrange<Informer::Cache::const_iterator> Informer::objects_in(const std::string& ns) const {
  const ApiResource& resource = collection_.resource;
  return {objects_.lower_bound({resource.group, resource.kind, ns}),
          objects_.lower_bound({resource.group, resource.kind, ns + '\0'})};
}

void Informer::follow(const ObjectId& id) {
  followed_[id] = false;
  idle_rounds_ = 0;
  if (by_name_) poll(id);
}

Informer::CacheLookup Informer::look(const Object& known) const {
  const ObjectId& id = known.id();
  const auto is_it = [&](const auto& found, const auto& among) {
    return found != among.end() && found->second.uid() == known.uid();
  };
  if (const auto found = objects_.find(id); is_it(found, objects_)) {
    return {Presence::present,
            is_older(found->second.resource_version(), known.resource_version()) ? &known : &found->second};
  }
  if (const auto found = deleted_.find(id); is_it(found, deleted_)) return {Presence::gone, &found->second};
  const auto followed = followed_.find(id);
  const bool current = by_name_ ? followed != followed_.end() && followed->second
                                : started_ && !version_.empty() && !is_older(version_, known.resource_version());
  return {current ? Presence::gone : Presence::unknown};
}

void Informer::list_all() {
  list(client_, collection_, lifetime_.wrap([this](const Listing& listing) { take_list(listing); }));
}

void Informer::take_list(const Listing& listing) {
  started_ = true;
  must_relist_ = false;
  last_error_ = {};
  if (listing.error.is(Reason::denied) || listing.error.absent()) {
    // A kind is absent when its CRD has gone; asking for each object then tells that it has too.
    by_name_ = true;
    for (const auto& [id, polled] : followed_) poll(id);
  } else if (listing.error) {
    last_error_ = listing.error;
    later([this] { list_all(); });
  } else {
    objects_.clear();
    for (const Object& object : listing.objects) objects_.emplace(object.id(), object);
    version_ = listing.version.empty() ? "none" : listing.version;
    start_watch();
  }
  on_change_({});
}

void Informer::start_watch() {
  if (may_watch_ && client_.has_room_for_stream()) {
    const auto stream = std::make_shared<WatchStream>();
    const auto on_data = [this, stream](std::string_view bytes) {
      for (Json& event : stream->feed(bytes)) take_event(std::move(event));
    };
    watch_ = client_.open_stream(watch(collection_, version_), on_data, [this](const Reply& reply) {
      watch_.reset();
      may_watch_ = !reply.error.is(Reason::denied) && !reply.error.is(Reason::invalid);
      // Listing again also covers a watch that keeps breaking: it then amounts to polling.
      later([this, resume = !reply.error && !must_relist_] { resume ? start_watch() : list_all(); });
    });
  }
  if (!watch_) later([this] { list_all(); });
}

void Informer::take_event(Json event) {
  const std::string type = text_at(event, "type");
  must_relist_ = must_relist_ || !is_among(type, {"ADDED", "MODIFIED", "DELETED", "BOOKMARK"});
  if (must_relist_) return;
  client_.secrets().mask_messages(event["object"]);
  const Object object = object_from(std::move(event["object"]), collection_.resource, collection_.detail);
  version_ = object.resource_version();
  if (type == "BOOKMARK") return;
  const ObjectId& id = object.id();
  objects_.erase(id);
  (type == "DELETED" ? deleted_ : objects_).insert_or_assign(id, object);
  on_change_(id);
}

void Informer::poll(const ObjectId& id) {
  client_.send(get(collection_.resource, id, collection_.detail), lifetime_.wrap([this, id](Reply reply) {
    if (!followed_.contains(id)) return;
    last_error_ = reply.error.absent() ? ApiError{} : reply.error;
    if (!last_error_) {
      followed_[id] = true;
      objects_.erase(id);
      if (!reply.error) {
        objects_.emplace(id, object_from(std::move(reply.body), collection_.resource, collection_.detail));
      }
    }
    on_change_(id);
    later([this, id] {
      if (followed_.contains(id)) poll(id);
    });
  }));
}

void Informer::later(std::function<void()> action) {
  client_.loop().after(std::chrono::milliseconds(std::min(++idle_rounds_, 10) * 100),
                       lifetime_.wrap(std::move(action)));
}

}  // namespace davit::kube
