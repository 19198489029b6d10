#include "distributed/lifeline.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "distributed/sockets.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// Short enough for a socket's buffer, so that sending never has to wait.
constexpr size_t kLongestNotice = 4000;

struct NoticeHeader {
  /// Tells a rank from a stray connection, such as a port scanner's.
  static constexpr uint64_t kExpectedMark = 0x6e73'6874'7261'696e;

  uint64_t mark = kExpectedMark;
  int64_t rank = 0;
  RankNotice::Kind kind{};
  uint32_t size = 0;
};

bool is_stop_signal(int signal) { return signal == SIGINT || signal == SIGTERM; }

}  // namespace

RankNotice RankNotice::exited(int64_t rank, int status) {
  if (status == 0) return {Kind::left, rank};
  return {is_stop_signal(status - 128) ? Kind::interrupted : Kind::died, rank,
          concat("exited with status ", status)};
}

RankNotice RankNotice::killed(int64_t rank, int signal) {
  return {is_stop_signal(signal) ? Kind::interrupted : Kind::died, rank,
          concat("ended by signal ", signal, " (", ::strsignal(signal), ")")};
}

RankNotice RankNotice::vanished(int64_t rank) {
  return {Kind::vanished, rank, "ended abruptly; it was killed or has crashed"};
}

Lifeline::Lifeline(Descriptor socket, std::optional<int64_t> peer, Duration timeout)
    : socket_(std::move(socket)), peer_(peer), timeout_(timeout) {
  limit_silence(socket_, timeout);
}

void Lifeline::send(const RankNotice& notice) const {
  const std::string_view text = clip_to_width(notice.text, kLongestNotice / 4);
  const NoticeHeader header{
      .rank = notice.rank, .kind = notice.kind, .size = static_cast<uint32_t>(text.size())};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes += text;
  // A line that is broken shows it in `receive`.
  ::send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::vector<RankNotice> Lifeline::receive() {
  std::vector<RankNotice> notices;
  std::array<char, kLongestNotice> buffer{};
  while (open()) {
    const ssize_t count = ::recv(socket_.number(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN) break;
    const bool silent = count < 0 && errno != ECONNRESET && errno != EPIPE;
    if (count > 0) {
      unread_.append(buffer.data(), count);
      if (parse_into(notices)) continue;
    }
    socket_ = {};
    if (peer_ && silent) {
      notices.push_back(
          {RankNotice::Kind::died, *peer_,
           concat("timed out: its machine has not answered for ", timeout_.count(), " seconds")});
    } else if (peer_) {
      notices.push_back(RankNotice::vanished(*peer_));
    }
  }
  return notices;
}

void Lifeline::hang_up() const { ::shutdown(socket_.number(), SHUT_WR); }

bool Lifeline::parse_into(std::vector<RankNotice>& notices) {
  NoticeHeader header;
  while (unread_.size() >= sizeof header) {
    std::memcpy(&header, unread_.data(), sizeof header);
    if (header.mark != NoticeHeader::kExpectedMark || header.size > kLongestNotice) return false;
    if (unread_.size() < sizeof header + header.size) break;
    if (!peer_) peer_ = header.rank;
    notices.push_back({header.kind, header.rank, unread_.substr(sizeof header, header.size)});
    unread_.erase(0, sizeof header + header.size);
  }
  return true;
}

}  // namespace nt
