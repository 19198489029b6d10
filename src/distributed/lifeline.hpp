#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "distributed/descriptor.hpp"
#include "nshtrainer/support/duration.hpp"

namespace nt {

/// Something that has happened to a rank.
struct RankNotice {
  enum class Kind : int32_t {
    joined,
    /// It has finished, and will come to no more meetings.
    left,
    /// It is stopping together with the others, because of a signal.
    stopping,
    /// It goes on after all.
    resumed,
    /// Its lifeline has closed.
    vanished,
    /// It has ended as SIGINT or SIGTERM ends a process.
    interrupted,
    /// It has ended badly in some other way.
    died,
    /// It has an error.
    reported,
    /// Rank 0's finding that this was the run's first failure.
    verdict,
  };

  Kind kind = Kind::joined;
  int64_t rank = 0;
  std::string text;

  /// The notice for a rank that has exited with `status`.
  static RankNotice exited(int64_t rank, int status);
  /// The notice for a rank that `signal` has ended.
  static RankNotice killed(int64_t rank, int signal);
  /// The notice for a rank that is gone, and nobody knows why.
  static RankNotice vanished(int64_t rank);
};

/// An idle connection between rank 0 and another rank, which the kernel closes if either dies.
/// The store cannot tell that; heartbeats through it would take a stalled rank for a dead one.
class Lifeline {
 public:
  /// `peer` is unknown on rank 0 until the other end says who it is.
  Lifeline(Descriptor socket, std::optional<int64_t> peer, Duration timeout);

  int descriptor() const { return socket_.number(); }
  /// The rank at the other end.
  std::optional<int64_t> peer() const { return peer_; }
  /// Whether the connection still stands.
  bool open() const { return static_cast<bool>(socket_); }

  /// Sends without waiting.
  void send(const RankNotice& notice) const;
  /// What has arrived. If the line has broken, the last notice says so.
  std::vector<RankNotice> receive();
  /// Asks the other end to close the line, once it has read everything.
  void hang_up() const;

 private:
  bool parse_into(std::vector<RankNotice>& notices);

  Descriptor socket_;
  std::optional<int64_t> peer_;
  Duration timeout_;
  std::string unread_;
};

}  // namespace nt
