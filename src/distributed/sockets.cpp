#include "distributed/sockets.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

using AddressList = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

AddressList resolve_address(const std::string& host, int port, int type) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = type};
  addrinfo* found = nullptr;
  if (::getaddrinfo(host.c_str(), concat(port).c_str(), &hints, &found) != 0) found = nullptr;
  return {found, ::freeaddrinfo};
}

Descriptor socket_for(const addrinfo& address) {
  return Descriptor(
      ::socket(address.ai_family, address.ai_socktype | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

void set_socket_option(const Descriptor& socket, int level, int option, int value) {
  ::setsockopt(socket.number(), level, option, &value, sizeof value);
}

Descriptor connect_socket(const std::string& host, int port, int type) {
  const AddressList addresses = resolve_address(host, port, type);
  for (const addrinfo* address = addresses.get(); address; address = address->ai_next) {
    Descriptor socket = socket_for(*address);
    if (::connect(socket.number(), address->ai_addr, address->ai_addrlen) == 0) return socket;
    pollfd answer{.fd = socket.number(), .events = POLLOUT};
    if (errno == EINPROGRESS && ::poll(&answer, 1, 2000) == 1 && answer.revents == POLLOUT) {
      return socket;
    }
  }
  return {};
}

Endpoint socket_end(const Descriptor& socket, int (*query)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (query(socket.number(), address, &size) != 0 ||
      ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    throw Error(concat("cannot find a socket's address: ", std::strerror(errno)));
  }
  return {.address = host.data(), .port = std::stoi(port.data())};
}

}  // namespace

Descriptor listen_at(int port, bool loopback_only) {
  int reason = EINVAL;
  // The IPv6 wildcard takes IPv4 too, but a kernel may lack IPv6.
  const auto hosts = loopback_only ? std::vector{kLoopbackAddress} : std::vector{"::", "0.0.0.0"};
  for (const char* host : hosts) {
    const AddressList address = resolve_address(host, port, SOCK_STREAM);
    if (!address) continue;
    Descriptor socket = socket_for(*address);
    set_socket_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    set_socket_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (::bind(socket.number(), address->ai_addr, address->ai_addrlen) == 0 &&
        ::listen(socket.number(), SOMAXCONN) == 0) {
      return socket;
    }
    reason = errno;
  }
  throw Error(concat("rank 0 cannot listen at port ", port, ": ", std::strerror(reason),
                     "; set MASTER_PORT to a free port"));
}

Descriptor try_connect(const std::string& host, int port) {
  return connect_socket(host, port, SOCK_STREAM);
}

Endpoint local_end(const Descriptor& socket) { return socket_end(socket, ::getsockname); }

Endpoint remote_end(const Descriptor& socket) { return socket_end(socket, ::getpeername); }

std::string address_towards(const std::string& host) {
  const Descriptor route = connect_socket(host, 1, SOCK_DGRAM);
  if (!route) throw Error(concat("there is no route to ", host, "; set GLOO_SOCKET_IFNAME"));
  return local_end(route).address;
}

void limit_silence(const Descriptor& socket, Duration timeout) {
  const int probe_seconds = static_cast<int>(std::clamp(timeout.count() / 4, 1.0, 60.0));
  const int milliseconds = static_cast<int>(std::clamp(timeout.count() * 1000, 1.0, 2e9));
  set_socket_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_socket_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, probe_seconds);
  set_socket_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, probe_seconds);
  set_socket_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, milliseconds);
  set_socket_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
}

}  // namespace nt
