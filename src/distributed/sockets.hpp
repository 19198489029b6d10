#pragma once

#include <string>

#include "distributed/descriptor.hpp"
#include "nshtrainer/support/duration.hpp"

namespace nt {

inline constexpr const char* kLoopbackAddress = "127.0.0.1";

/// One end of a socket, with a numeric address.
struct Endpoint {
  std::string address;
  int port = 0;

  bool is_loopback() const { return address.starts_with("127.") || address == "::1"; }
};

/// A listening socket that never blocks, at any free port if `port` is zero.
Descriptor listen_at(int port, bool loopback_only);

/// A connection, or none if the host is unknown, refuses, or is silent for two seconds.
Descriptor try_connect(const std::string& host, int port);

/// This machine's end of a socket.
Endpoint local_end(const Descriptor& socket);

/// The other end of a connection.
Endpoint remote_end(const Descriptor& socket);

/// This machine's address on the route to `host`. Nothing is sent.
std::string address_towards(const std::string& host);

/// Makes a connection fail once the other machine has not answered for `timeout`. Its kernel
/// answers, so a process that is busy or stopped in a debugger does not count.
void limit_silence(const Descriptor& socket, Duration timeout);

}  // namespace nt
