#pragma once

#include <c10/core/Device.h>
#include <c10/util/intrusive_ptr.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/core/cluster.hpp"
#include "nshtrainer/support/duration.hpp"

namespace c10d {
class ProcessGroup;
class Store;
}  // namespace c10d

namespace nt {

/// The processes of a run: it starts them or joins them, and ends them all when one fails.
class NT_API World {
 public:
  /// The world of this process, which all of its trainers share. It launches nothing yet, but
  /// on a rank other than 0 it waits until rank 0 is there. The first call's timeout holds.
  static std::shared_ptr<World> shared(const ClusterEnvironment& cluster, const Ranks& ranks,
                                       Duration timeout);
  /// A world on this machine for one entry point, whose rank 0 is the caller and is never killed.
  static std::shared_ptr<World> temporary(int64_t size, Duration timeout);

  World(const World&) = delete;
  World& operator=(const World&) = delete;
  /// Waits for the ranks that this process started.
  ~World();

  /// This process's place.
  const Ranks& ranks() const;
  /// Rank 0's `text`, on every rank. Calls are matched by their order, and rank 0 does not wait.
  std::string share(const std::string& text);

  /// Starts this machine's other ranks, unless they are running. Each runs `command`, or if that is
  /// empty this process's own command line, and finds its place in its environment variables.
  void launch(const std::vector<std::string>& command = {});
  /// Starts the other ranks of a temporary world as copies of this process, and returns in each.
  void fork();
  /// Ends this rank's part and waits for the ranks that it started; throws an Error if any failed.
  void wait();

  /// The store in which the ranks meet. The first call waits for all of them.
  c10::intrusive_ptr<c10d::Store> store();
  /// The address to which Gloo should bind; nothing where GLOO_SOCKET_IFNAME decides.
  std::optional<std::string> gloo_address();
  /// A group of all ranks, with Gloo for CPU tensors and NCCL for those on a CUDA `device`.
  c10::intrusive_ptr<c10d::ProcessGroup> create_group(c10::Device device);

  /// Says that all ranks are stopping together, so that it is no failure if this one ends by SIGINT
  /// or SIGTERM, or with status 130 or 143. It holds until the next `launch`.
  void expect_stop();
  /// Tells the other ranks that this one has failed, unless another did first. Every rank then has
  /// a few seconds to end by itself.
  void report_failure(const std::string& message);
  /// The first failure that any rank has reported or suffered, as `rank 1: ...`.
  std::optional<std::string> first_failure();

 private:
  struct Parts;

  explicit World(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace nt
