// Ending on Ctrl-C without leaving a draft or a process behind.
#pragma once

#include <filesystem>
#include <system_error>

namespace lpmac {

// For a program's main(). From then on SIGINT, SIGTERM and SIGHUP first end every descendant
// process and remove every Temporary, and then end the program as they would have.
void clean_up_on_signals();

// Never returns once such a signal has come. A child that it ended is no failure to report.
void halt_if_interrupted();

// For a thread that must end the program while others cannot unwind. Removes every Temporary.
[[noreturn]] void exit_at_once(int status);

// A file or folder that is removed with this object, or by a signal.
class Temporary {
 public:
  explicit Temporary(std::filesystem::path path);
  ~Temporary();
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Renames it, whole or not at all.
  [[nodiscard]] std::error_code keep_as(const std::filesystem::path& target) const;

 private:
  std::filesystem::path path_;
};

}  // namespace lpmac
