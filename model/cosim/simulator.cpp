#include "lpmac/cosim/simulator.hpp"

#include <dlfcn.h>

#include "lpmac/support/error.hpp"
#include "lpmac/support/interrupt.hpp"

namespace lpmac {
namespace {

// The library stays loaded, since Verilator's runtime has destructors that run as threads end.
MakeShim* load_shim(const std::filesystem::path& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* factory = handle == nullptr ? nullptr : dlsym(handle, "lpmac_make_shim");
  if (factory == nullptr) {
    throw ToolError("cannot load a Verilated module ({}); delete {} and try again", dlerror(),
                    library.parent_path().string());
  }
  return reinterpret_cast<MakeShim*>(factory);
}

}  // namespace

Simulator::Simulator(const std::filesystem::path& library, std::uint64_t seed,
                     const std::filesystem::path& waves) {
  // Verilator takes a seed of 0 for a random one.
  shim_.reset(load_shim(library)(static_cast<int>(seed % INT32_MAX) + 1, waves.c_str()));
  clock_ = input("clk_i", 1);
  reset_ = input("rst_ni", 1);
}

const ShimPort* Simulator::find(std::string_view name) const {
  for (const ShimPort* port = shim_->ports(); port->name != nullptr; ++port) {
    if (port->name == name) return port;
  }
  return nullptr;
}

bool Simulator::has_port(std::string_view name) const { return find(name) != nullptr; }

std::vector<std::string> Simulator::input_names() const {
  std::vector<std::string> names;
  for (const ShimPort* port = shim_->ports(); port->name != nullptr; ++port) {
    if (port->is_input) names.emplace_back(port->name);
  }
  return names;
}

Bus Simulator::port(std::string_view name, std::size_t width, bool is_input) const {
  const ShimPort* port = find(name);
  if (port == nullptr || port->is_input != is_input) {
    throw InputError("the module has no {} {}", is_input ? "input" : "output", name);
  }
  const auto found = static_cast<std::size_t>(port->width);
  if (width != 0 && found != width) {
    throw InputError("the port {} has {} bits and needs {}", name, found, width);
  }
  return {static_cast<std::uint8_t*>(port->data), found};
}

Bus Simulator::input(std::string_view name, std::size_t width) const {
  return port(name, width, true);
}

Bus Simulator::output(std::string_view name, std::size_t width) const {
  return port(name, width, false);
}

void Simulator::evaluate(bool clock) {
  clock_.set(clock ? 1 : 0);
  evaluating_ = true;
  const char* failure = shim_->evaluate();
  evaluating_ = false;
  if (failure != nullptr) fault(fmt::format("the simulation stopped at {}", failure));
}

// It counts its own looks and not the clock, so that a suspended process is not taken for hung.
void Simulator::watch(const std::string& unit) {
  watchdog_ = std::jthread([this, unit](const std::stop_token& stop) {
    constexpr int most_looks = 200;
    std::uint64_t seen = 0;
    for (int looks = 0; looks < most_looks; seen = cycle_) {
      if (stop.stop_requested()) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      looks = evaluating_ && cycle_ == seen ? looks + 1 : 0;
    }
    fmt::print(stderr, "lpmac: {}: cycle {}: the unit hangs in a loop that never ends\n", unit,
               seen);
    exit_at_once(1);
  });
}

void Simulator::settle() { evaluate(false); }

void Simulator::tick() {
  evaluate(true);
  ++cycle_;
}

void Simulator::reset() {
  reset_.set(0);
  for (int i = 0; i < 2; ++i) {
    settle();
    tick();
  }
  reset_.set(1);
}

void Simulator::fault(std::string_view what) const {
  throw HardwareFault(fmt::format("cycle {}: {}", cycle(), what));
}

}  // namespace lpmac
