// Runs a workload on whole buffers on the host, with nothing between it and its kernels.
#pragma once

#include <cstring>
#include <set>

#include "device/host_blocks.hpp"
#include "device/host_memory.hpp"
#include "run/fill.hpp"
#include "run/verify/checker.hpp"
#include "workload/registry.hpp"

namespace pagefall {

class HostRun : public Steps {
 public:
  explicit HostRun(const Instance& instance)
      : instance_(instance), memory_(instance.buffers.size()), windows_(instance.buffers.size()) {}

  /// Leaves out the last block of each launch of the kernel `skipped`.
  /// Buffers that no run has changed are kept, since a network's weights take long to fill.
  void run(const std::string& skipped = "") {
    skipped_ = skipped;
    for (int buffer = 0; buffer < std::ssize(memory_); ++buffer) {
      if (memory_[buffer] && !changed_.contains(buffer)) continue;
      const BufferInfo& info = instance_.buffers[buffer];
      memory_[buffer] = allocate_on_host(info.bytes());
      windows_[buffer] = Window::dense(memory_[buffer].get(), info.shape, info.cell_bytes);
      fill_window(info, windows_[buffer], Box(info.shape));
    }
    instance_.workload->run(*this);
  }

  void check() const {
    Outputs outputs;
    for (const Window& window : windows_) outputs.pieces.push_back({{window, window.box}});
    RankGroup alone;
    Checker checker(alone, instance_.buffers, outputs);
    instance_.workload->check(checker);
    if (full) checker.compare_with_plain(*instance_.workload);
    checker.conclude();
  }
  bool rehearsing() const override { return false; }

  bool full = false;  ///< As `--check full`.
  bool async = false;
  std::set<std::string> kernels;
  std::set<const KernelType*> types;  ///< A template's instances share a name, but not a type.

 private:
  void issue(Launch launch, bool) override {
    kernels.insert(launch.type().name());
    types.insert(&launch.type());
    Touches touches;
    launch.footprint(touches, launch.grid().blocks());
    for (const Touch& touch : touches.list)
      if (touch.changes()) changed_.insert(touch.buffer);
    Region blocks = launch.grid().blocks();
    if (launch.type().name() == skipped_)
      blocks = blocks - Box(Shape{}).shifted(launch.grid().blocks().last());
    for (const Box& box : blocks.boxes()) run_blocks_on_host(launch, box, windows_, full, async);
  }
  void clear_cells(int buffer, const void* value) override {
    changed_.insert(buffer);
    const Window& window = windows_[buffer];
    for (Index at = 0; at < window.bytes(); at += window.cell_bytes)
      std::memcpy(window.at({}) + at, value, window.cell_bytes);
  }
  void read_cells(int buffer, const Box& box, void* cells) override {
    copy_on_host(Window::dense(cells, box, windows_[buffer].cell_bytes), windows_[buffer], box);
  }

  const Instance& instance_;
  std::string skipped_;
  std::vector<Allocation> memory_;
  std::vector<Window> windows_;
  std::set<int> changed_;
};

}  // namespace pagefall
