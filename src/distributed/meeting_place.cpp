#include "distributed/meeting_place.hpp"

#include <algorithm>
#include <thread>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "distributed/sockets.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/signals.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

constexpr const char* kLifelinePortKey = "lifeline_port";
constexpr const char* kOutsideAddressKey = "outside_address";

// The store's own waits cannot be interrupted, so it is asked in turns.
bool holds_within(Duration timeout, const std::function<bool()>& condition) {
  const auto start = Clock::now();
  while (!condition()) {
    const Duration waited = Clock::now() - start;
    if (waited >= timeout) return false;
    std::this_thread::sleep_for(std::clamp(waited / 10, Duration(0.0005), Duration(0.1)));
  }
  return true;
}

/// A store whose waits end when a rank fails, so that Gloo's rendezvous does too.
class WatchedStore final : public c10d::PrefixStore {
 public:
  WatchedStore(c10::intrusive_ptr<c10d::Store> store, std::weak_ptr<Watchdog> watchdog)
      : PrefixStore("watched", std::move(store)), watchdog_(std::move(watchdog)) {}

  std::vector<uint8_t> get(const std::string& key) override {
    wait({key});
    return PrefixStore::get(key);
  }

  std::vector<std::vector<uint8_t>> multiGet(const std::vector<std::string>& keys) override {
    wait(keys);
    return PrefixStore::multiGet(keys);
  }

  void wait(const std::vector<std::string>& keys) override { wait(keys, getTimeout()); }

  void wait(const std::vector<std::string>& keys,
            const std::chrono::milliseconds& timeout) override {
    const bool arrived = holds_within(timeout == kNoTimeout ? Duration::max() : timeout, [&] {
      const auto watchdog = watchdog_.lock();
      const auto failure = watchdog ? watchdog->news().failure : std::nullopt;
      if (failure) throw Error(*failure);
      return check(keys);
    });
    TORCH_CHECK_WITH(DistStoreError, arrived, "timed out after ", timeout.count(),
                     " ms waiting for ", join(keys, ", "));
  }

 private:
  std::weak_ptr<Watchdog> watchdog_;
};

}  // namespace

MeetingPlace::MeetingPlace(const Ranks& ranks, Rendezvous rendezvous, Descriptor listener,
                           Duration timeout, bool spared)
    : ranks_(ranks), rendezvous_(std::move(rendezvous)), timeout_(timeout) {
  auto store = connect_store(std::move(listener));
  if (store->add(concat("arrivals/", ranks.global), 1) > 1) {
    throw Error(concat("there is already a rank ", ranks.global, " at ", rendezvous_.host, ':',
                       rendezvous_.port, "; give each run its own MASTER_PORT"));
  }
  if (!route_is_loopback_) store->set(kOutsideAddressKey, near_address_);
  watchdog_ = std::make_shared<Watchdog>(ranks, connect_lifeline(*store), timeout, spared);
  store_ = c10::make_intrusive<WatchedStore>(std::move(store), watchdog_);
  ChildRank::untether();
}

// The store must outlast the ranks that `leave` waits for.
MeetingPlace::~MeetingPlace() { watchdog_->leave(0); }

void MeetingPlace::publish(const std::string& key, const std::string& text) {
  store_->set(key, text);
}

std::string MeetingPlace::read(const std::string& key) {
  await(key, false);
  return store_->get_to_str(key);
}

void MeetingPlace::meet() {
  const std::string key = concat("meeting/", meetings_++);
  if (const auto failure = watchdog_->news().failure) throw Error(*failure);
  if (store_->add(key + "/count", 1) == ranks_.world_size) publish(key, "complete");
  await(key, true);
}

void MeetingPlace::meet_once() {
  if (meetings_ == 0) meet();
}

// On rank 0's machine its name may resolve to a loopback address, which the others cannot reach.
std::string MeetingPlace::own_address() {
  if (ranks_.nodes == 1) return kLoopbackAddress;
  if (!route_is_loopback_) return near_address_;
  const auto unwatched = static_cast<WatchedStore&>(*store_).getUnderlyingStore();
  if (!unwatched->check({kOutsideAddressKey})) return kLoopbackAddress;
  return address_towards(unwatched->get_to_str(kOutsideAddressKey));
}

c10::intrusive_ptr<c10d::Store> MeetingPlace::connect_store(Descriptor listener) {
  c10d::TCPStoreOptions options{.port = static_cast<uint16_t>(rendezvous_.port),
                                .isServer = static_cast<bool>(listener),
                                .waitWorkers = false,
                                .timeout = std::chrono::ceil<std::chrono::milliseconds>(timeout_)};
  if (listener) {
    options.masterListenFd = listener.release();
    store_address_ = kLoopbackAddress;
  } else {
    // The store would retry by itself, but noisily, deaf to Ctrl-C, and for twice the timeout.
    Descriptor probe;
    const bool answered = holds_within(timeout_, [&] {
      SignalWatch::throw_if_signalled();
      probe = try_connect(rendezvous_.host, rendezvous_.port);
      return static_cast<bool>(probe);
    });
    if (!answered) throw Error(timeout_message("rank 0"));
    const Endpoint near = local_end(probe);
    near_address_ = near.address;
    route_is_loopback_ = near.is_loopback();
    store_address_ = remote_end(probe).address;
  }
  const SigpipeBlock block;
  return c10::make_intrusive<c10d::PrefixStore>(
      "nshtrainer/" + rendezvous_.attempt,
      c10::make_intrusive<c10d::TCPStore>(store_address_, options));
}

Descriptor MeetingPlace::connect_lifeline(c10d::Store& store) {
  if (ranks_.global == 0) {
    Descriptor listener = listen_at(0, ranks_.nodes == 1);
    store.set(kLifelinePortKey, concat(local_end(listener).port));
    return listener;
  }
  Descriptor line;
  const bool connected = holds_within(timeout_, [&] {
    SignalWatch::throw_if_signalled();
    if (!store.check({kLifelinePortKey})) return false;
    line = try_connect(ranks_.nodes == 1 ? kLoopbackAddress : store_address_,
                       std::stoi(store.get_to_str(kLifelinePortKey)));
    return static_cast<bool>(line);
  });
  if (!connected) throw Error(timeout_message("rank 0"));
  return line;
}

void MeetingPlace::await(const std::string& key, bool from_all) {
  const auto arrived = [&] {
    // Read before the key, which a rank may set just before it leaves.
    const Watchdog::News news = watchdog_->news();
    if (!news.failure && store_->check({key})) return true;
    SignalWatch::throw_if_signalled();
    if (news.failure) throw Error(*news.failure);
    if (from_all ? !news.departed.empty() : news.departed.contains(0)) {
      throw Error(concat("rank ", *news.departed.begin(), " has ended while rank ", ranks_.global,
                         " waits to meet it; all ranks must make the same calls"));
    }
    return false;
  };
  try {
    if (!holds_within(timeout_, arrived)) {
      throw Error(timeout_message(from_all ? "all ranks" : "rank 0"));
    }
  } catch (const Interrupted& stop) {
    // The others may count this rank as present, so they cannot go on.
    watchdog_->report(stop.what());
    throw;
  } catch (const std::exception& error) {
    watchdog_->report(error.what());
    throw Error(watchdog_->news().failure.value_or(error.what()));
  }
}

std::string MeetingPlace::timeout_message(std::string_view what) const {
  return concat("timed out after ", timeout_.count(), " seconds waiting for ", what, " at ",
                rendezvous_.host, ':', rendezvous_.port);
}

}  // namespace nt
