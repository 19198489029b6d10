#include "distributed/roster.hpp"

#include <algorithm>

namespace nt {
namespace {

// A rank's death makes the others' collectives fail, and their errors may arrive before its news.
constexpr auto kSettlingTime = std::chrono::milliseconds(300);

}  // namespace

void Roster::record(const RankNotice& notice) {
  using enum RankNotice::Kind;
  seen_.insert(notice.rank);
  if (notice.kind == left || is_excused(notice)) {
    note_departure(notice.rank);
  } else if (notice.kind == stopping) {
    stopping_.insert(notice.rank);
  } else if (notice.kind == resumed) {
    stopping_.erase(notice.rank);
  } else if (notice.kind != joined && !decided_) {
    signs_.push_back(notice);
    if (!due_) due_ = Clock::now() + kSettlingTime;
  }
}

void Roster::settle() {
  if (!due_ || Clock::now() < *due_) return;
  due_.reset();
  for (const RankNotice& sign : signs_) {
    if (is_excused(sign)) note_departure(sign.rank);
  }
  std::erase_if(signs_, [&](const RankNotice& sign) { return is_excused(sign); });
  if (signs_.empty()) return;
  decided_ = true;
  const RankNotice& cause = first_cause();
  announcements_.push_back({RankNotice::Kind::verdict, cause.rank, cause.text});
}

// A rank waits either for all ranks or for rank 0, so it need not hear of every departure.
void Roster::note_departure(int64_t rank) {
  if (left_.insert(rank).second && (rank == 0 || left_.size() == 1)) {
    announcements_.push_back({RankNotice::Kind::left, rank});
  }
}

bool Roster::is_excused(const RankNotice& sign) const {
  using enum RankNotice::Kind;
  if (sign.kind == vanished && left_.contains(sign.rank)) return true;
  return (sign.kind == vanished || sign.kind == interrupted) && stopping_.contains(sign.rank);
}

// The first rank that ended with no error to report, or else the first that reported one.
const RankNotice& Roster::first_cause() const {
  using enum RankNotice::Kind;
  std::set<int64_t> reporters;
  const auto unannounced = std::ranges::find_if(signs_, [&](const RankNotice& sign) {
    if (sign.kind == reported) reporters.insert(sign.rank);
    return !reporters.contains(sign.rank);
  });
  const RankNotice& first = unannounced == signs_.end() ? signs_.front() : *unannounced;
  const auto explained = std::ranges::find_if(signs_, [&](const RankNotice& sign) {
    return sign.rank == first.rank && sign.kind != vanished;
  });
  return explained == signs_.end() ? first : *explained;
}

}  // namespace nt
