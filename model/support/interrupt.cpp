#include "lpmac/support/interrupt.hpp"

#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

namespace lpmac {
namespace {

std::atomic<int> caught_signal = 0;
sem_t signal_posted;

struct Temporaries {
  std::mutex mutex;
  std::set<const Temporary*> all;
};

// Never destroyed, since a signal may come while the program exits.
Temporaries& temporaries() {
  static auto* const live = new Temporaries;
  return *live;
}

std::vector<pid_t> child_processes() {
  std::vector<pid_t> children;
  std::error_code ignored;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    std::ifstream list(thread.path() / "children");
    for (pid_t child = 0; list >> child;) children.push_back(child);
  }
  return children;
}

// Orphans become our children, so each round reaches the next generation. Tools get a second to
// remove their own files.
void end_descendants() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (int round = 0; round < 500; ++round) {
    const std::vector<pid_t> children = child_processes();
    if (children.empty()) return;
    for (const pid_t child : children) kill(child, round < 100 ? SIGTERM : SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    for (const pid_t child : children) waitpid(child, nullptr, WNOHANG);
  }
}

void remove_temporaries() {
  std::error_code ignored;
  for (const Temporary* temporary : temporaries().all) {
    std::filesystem::remove_all(temporary->path(), ignored);
  }
}

// A thread of its own, because a handler may do almost nothing.
void await_signal() {
  while (sem_wait(&signal_posted) != 0) {
  }
  temporaries().mutex.lock();  // for good, so that nothing is begun or kept from here on
  end_descendants();
  remove_temporaries();
  std::signal(caught_signal, SIG_DFL);
  std::raise(caught_signal);
  _exit(128 + caught_signal);  // a container's first process ignores its own signals
}

void post_signal(int number) {
  caught_signal = number;
  sem_post(&signal_posted);
}

}  // namespace

void clean_up_on_signals() {
  sem_init(&signal_posted, 0, 0);
  std::thread(await_signal).detach();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, a signal stays ignored.
    if (std::signal(number, post_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

void halt_if_interrupted() {
  while (caught_signal != 0) pause();
}

void exit_at_once(int status) {
  temporaries().mutex.lock();
  remove_temporaries();
  _exit(status);
}

Temporary::Temporary(std::filesystem::path path) : path_(std::move(path)) {
  const std::lock_guard lock(temporaries().mutex);
  temporaries().all.insert(this);
}

Temporary::~Temporary() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  const std::lock_guard lock(temporaries().mutex);
  temporaries().all.erase(this);
}

std::error_code Temporary::keep_as(const std::filesystem::path& target) const {
  std::error_code error;
  const std::lock_guard lock(temporaries().mutex);
  std::filesystem::rename(path_, target, error);
  return error;
}

}  // namespace lpmac
