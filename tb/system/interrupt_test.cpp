// A signal or a crashed worker leaves no process, no draft and no changed output.
#include <gmock/gmock.h>

#include "support/environment.hpp"
#include "support/program.hpp"

namespace lpmac::tb {
namespace {

// Starts lpmac in the folder $1, waits for its descendant $2 generations down, and sends the signal
// $3 to $4: parent, group or last. Prints the exit status, what still runs and what files are left.
constexpr const char* signal_script = R"sh(
  set -m
  cd "$1" && export TMPDIR=$1 XDG_CACHE_HOME=$1/cache PATH=$1/tools:$PATH
  "$0" "${@:5}" &
  parent=$! last=$! group=-$! family=()
  set +m
  for ((i = 0; i < $2; ++i)); do
    child=
    until [[ $child ]]; do
      kill -0 $parent || exit 2
      child=$(grep -lsx "PPid:.$last" /proc/[0-9]*/status | cut -d/ -f3 | head -1)
      # Only a child that lasts is the one at work.
      sleep 0.2 && [[ -d /proc/${child:-none} ]] || child=
    done
    last=$child family+=($child)
  done
  kill -$3 -- ${!4}
  wait $parent
  echo status $?
  for pid in "${family[@]}"; do
    if grep -qs 'State:.[RS]' /proc/$pid/status; then echo running && kill -KILL $pid; fi
  done
  find . -mindepth 1 \( -name '*lpmac-*' -o -name '*.vcd' -o -name '*.json' \) | sort)sh";

std::string after_signal(const Scratch& scratch, const Words& signal, const Words& arguments) {
  Words command = {"bash", "-c", signal_script, program_path(), scratch.path("")};
  command.insert(command.end(), signal.begin(), signal.end());
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_process(command).out;
}

TEST(Interrupt, ARunKeepsTheOldOutputAndLeavesNoDraft) {
  const Words minutes_long = {"run",
                              "--design",
                              "ieee-fp32",
                              "--gemm",
                              "30000x30000x30000",
                              "--set",
                              "memory.burst_bytes=256",
                              "--timing-only",
                              "--waves",
                              "old.vcd",
                              "--timeline",
                              "new.json"};
  const std::vector<std::pair<Words, std::string>> cases = {{{"1", "INT", "group"}, "status 130"},
                                                            {{"1", "TERM", "parent"}, "status 143"},
                                                            {{"1", "KILL", "last"}, "status 3"}};
  for (const auto& signal : cases) {
    const Scratch scratch;
    const std::string old = scratch.write("old.vcd", "old");
    EXPECT_EQ(after_signal(scratch, signal.first, minutes_long), signal.second + "\n./old.vcd\n");
    EXPECT_EQ(read_text(old), "old");
  }
}

TEST(Interrupt, AToolAndItsChildrenEndWithTheProgram) {
  const Scratch scratch;
  const std::string tool =
      scratch.write("tools/verilator",
                    "#!/bin/sh\ncase $1 in --version | --getenv) exit ;; esac\nsleep 60\nexit 1\n");
  std::filesystem::permissions(tool, std::filesystem::perms::owner_all);
  EXPECT_EQ(after_signal(scratch, {"2", "INT", "parent"}, {"cosim", "--design", "h100-e4m3"}),
            "status 130\n");
}

}  // namespace
}  // namespace lpmac::tb
