// Main loops whose data passes through two slots of shared memory.
#pragma once

#include "pagefall/block.hpp"

namespace pagefall {

/// Runs `use(round, slot)` for each round, of which there is at least one, while the next round is
/// on its way into the other slot. `fetch(thread, round, slot)` is a phase that stages a round;
/// `use` stands between phases.
template <class Count, class Fetch, class Use>
PAGEFALL_KERNEL void double_buffered(const Block& block, Count rounds, Fetch fetch, Use use) {
  block.threads([&](Thread t) { fetch(t, Count{0}, 0); });
  for (Count round = 0; round < rounds; ++round) {
    const int slot = int(round & 1);
    block.sync();  // This round has arrived, and no thread still uses the last one's slot.
    if (round + 1 < rounds) block.threads([&](Thread t) { fetch(t, round + 1, 1 - slot); });
    use(round, slot);
  }
}

/// As `double_buffered` under asynchronous staging. Otherwise `use` reads the buffers itself.
template <class Count, class Fetch, class Use>
PAGEFALL_KERNEL void staged_if_async(const Block& block, Count rounds, Fetch fetch, Use use) {
  if (block.async()) {
    double_buffered(block, rounds, fetch, use);
  } else {
    for (Count round = 0; round < rounds; ++round) use(round, 0);
  }
}

/// Runs `use(round)` between phases for each round, with each thread's own cells in `held`.
/// `fetch(thread, round, Cells&)` stages them. Direct staging loads them straight into registers;
/// asynchronous staging brings the next round's into the thread's one of `slots` meanwhile.
template <class Cells, class Slot, class Fetch, class Use>
PAGEFALL_KERNEL void held_in_registers(const Block& block, int rounds, PerThread<Cells>& held,
                                       Slot* slots, Fetch fetch, Use use) {
  if (block.async()) block.threads([&](Thread t) { fetch(t, 0, slots[t.id]); });
  for (int round = 0; round < rounds; ++round) {
    if (block.async()) {
      block.sync();
      block.threads([&](Thread t) { held[t] = slots[t.id]; });
      block.sync();
      if (round + 1 < rounds) block.threads([&](Thread t) { fetch(t, round + 1, slots[t.id]); });
    } else {
      block.threads([&](Thread t) { fetch(t, round, held[t]); });
    }
    use(round);
  }
}

}  // namespace pagefall
