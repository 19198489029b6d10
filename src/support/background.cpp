#include "nshtrainer/support/background.hpp"

#include <unistd.h>

#include <atomic>
#include <exception>
#include <thread>

namespace nt {

struct Background::Job {
  pid_t process = ::getpid();
  std::atomic<bool> done = false;
  std::exception_ptr error;
  std::jthread thread;
};

Background::Background() = default;

Background::~Background() { forget_parents_job(); }

// A forked child has the job's memory but not its thread, and would wait forever.
void Background::forget_parents_job() {
  if (job_ && job_->process != ::getpid()) {
    [[maybe_unused]] const Job* abandoned = job_.release();
  }
}

void Background::start(std::function<void()> job) {
  wait();
  job_ = std::make_unique<Job>();
  job_->thread = std::jthread([state = job_.get(), work = std::move(job)]() mutable {
    try {
      work();
    } catch (...) {
      state->error = std::current_exception();
    }
    state->done = true;
  });
}

void Background::wait() {
  forget_parents_job();
  if (!job_) return;
  const auto finished = std::move(job_);
  finished->thread.join();
  if (finished->error) std::rethrow_exception(finished->error);
}

bool Background::busy() const { return job_ && !job_->done && job_->process == ::getpid(); }

}  // namespace nt
