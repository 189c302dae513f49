// Choosing the cells of sliced buffers that stay on a GPU from one launch to the next.
//
// A sweep over more than the room would empty any cache of what it needs next, so a fixed part is
// kept instead: whatever saves the most trips over the link for the room and the time that it
// takes.
#pragma once

#include <functional>
#include <limits>

#include "schedule/layout.hpp"

namespace pagefall {

/// A box of a buffer that has its place on a GPU for as long as the GPU uses any of it. A GPU's
/// boxes of one buffer do not overlap.
struct KeptWindow {
  static constexpr Range always{0, std::numeric_limits<Index>::max()};

  int buffer = 0;
  Box box;
  Range steps = always;
  /// Where it lies in the GPU's memory for slices. Under `ahead` this only counts the room.
  Range place;
};

/// What one part touches through one window, or what one step clears.
struct WindowUse {
  Index step = 0;
  std::size_t part = 0;  ///< Counts the GPU's parts and clears over all steps.
  int window = 0, buffer = 0;
  Box bounds;
  Index read_cells = 0, changed_cells = 0;
  bool repeats = false;  ///< Some of its touches do.
};

/// What the choice for one GPU is made from.
struct KeepingProblem {
  const Layout& layout;
  int gpu = 0;
  Index budget_bytes = 0;
  bool steered = false;             ///< Steps may then come in any order.
  std::span<const WindowUse> uses;  ///< In the order of their parts.
  /// By window: the bytes of slots that a part should have if nothing were kept.
  std::function<std::vector<Index>(std::size_t part)> slot_bytes;
};

/// At each step, the places leave room above them for the slots of the windows that they lack.
std::vector<KeptWindow> choose_kept(const KeepingProblem& problem);

}  // namespace pagefall
