#pragma once

#include <c10/util/intrusive_ptr.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "distributed/watchdog.hpp"
#include "nshtrainer/core/cluster.hpp"

namespace c10d {
class Store;
}  // namespace c10d

namespace nt {

/// A rank's connections to the others: the store, and the watchdog that cuts every wait short when
/// a rank has failed.
class MeetingPlace {
 public:
  /// Rank 0 serves the store on `listener` if that is open. The others wait for it to be there.
  MeetingPlace(const Ranks& ranks, Rendezvous rendezvous, Descriptor listener, Duration timeout,
               bool spared);
  ~MeetingPlace();

  Watchdog& watchdog() const { return *watchdog_; }
  const c10::intrusive_ptr<c10d::Store>& store() const { return store_; }

  /// Leaves `text` under `key`.
  void publish(const std::string& key, const std::string& text);
  /// Waits for what rank 0 publishes under `key`.
  std::string read(const std::string& key);
  /// Waits until all ranks have made as many calls as this one.
  void meet();
  /// Meets, unless the ranks have met before.
  void meet_once();
  /// The address at which the other ranks reach this one. The ranks must have met.
  std::string own_address();

 private:
  c10::intrusive_ptr<c10d::Store> connect_store(Descriptor listener);
  Descriptor connect_lifeline(c10d::Store& store);
  void await(const std::string& key, bool from_all);
  std::string timeout_message(std::string_view what) const;

  Ranks ranks_;
  Rendezvous rendezvous_;
  Duration timeout_;
  /// The two ends of this rank's route to the store.
  std::string near_address_, store_address_;
  bool route_is_loopback_ = true;
  int64_t meetings_ = 0;
  std::shared_ptr<Watchdog> watchdog_;
  c10::intrusive_ptr<c10d::Store> store_;
};

}  // namespace nt
