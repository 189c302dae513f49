// The tuned pathfinder. A block is four times as wide as the reference's, so its halo counts for
// less. Each thread keeps four costs in registers, and has two rows of the wall in flight.
#pragma once

#include "pagefall/launch.hpp"

namespace pagefall::pathfinder {

struct WideDescend {
  static constexpr int max_threads = 256, min_blocks = 8, span = 4 * max_threads;
  /// Rows that are staged together. More would take registers, and so leave fewer blocks on an SM.
  static constexpr int batch = 2;
  static constexpr bool stages = true;

  using Four = Pack<int, 4>;
  struct Shared {
    Four lines[batch][max_threads], costs[max_threads];
    int firsts[2][max_threads], lasts[2][max_threads];  ///< For even and odd rows.
  };

  View<const int> wall, from;
  View<int> to;
  Range rows;
  int halo;  ///< The same for all launches, so that they share their tiles.

  Grid grid() const { return cover(to.shape(), span - 2 * halo).with_threads(max_threads); }
  Index steps() const { return rows.size(); }
  void footprint(Touches& touch, Box cells, Range some) const {
    touch.reads(from, some.begin == 0 ? cells.grown(halo) : Box{});
    touch.reads(wall, {some.shifted(rows.begin), cells.cols.grown(halo)});
    touch.writes(to, some.end == steps() ? cells : Box{});
  }

  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    const int count = int(rows.size());
    const Range own = block.box().cols, read = own.grown(halo) & to.box().cols;
    // Rows start at any alignment, so cells move singly, neighbouring threads taking neighbours.
    // Copies of the wall's first and last columns lie beyond it, and offer no cheaper way.
    const auto stage = [&](Four(*lines)[max_threads], const View<const int>& view, Index first_row,
                           int left) {
      block.threads([&](Thread t) {
        const auto copy = [&](int y, int i, Index col) {
          block.stage(&lines[y][i / 4 + t.x / 4][t.x % 4], view, {first_row + y, col});
        };
        const Index col = own.begin - halo + t.x;
        if (read.size() == span && left >= batch) {
          PAGEFALL_UNROLL
          for (int y = 0; y < batch; ++y)
            for (int i = 0; i < span; i += max_threads) copy(y, i, col + i);
        } else {
          for (int y = 0; y < std::min(left, +batch); ++y)
            for (int i = 0; i < span; i += max_threads)
              copy(y, i, std::min(std::max(col + i, read.begin), read.end - 1));
        }
      });
    };
    PerThread<Four> costs(block);
    stage(&shared.costs, from, 0, 1);
    for (int done = 0; done < count; done += batch) {
      stage(shared.lines, wall, rows.begin + done, count - done);
      block.sync();
      if (done == 0) block.threads([&](Thread t) { costs[t] = shared.costs[t.x]; });
      PAGEFALL_UNROLL
      for (int y = 0; y < batch; ++y)
        if (done + y < count) descend(block, shared, y, costs);
    }
    block.threads([&](Thread t) { shared.costs[t.x] = costs[t]; });
    block.sync();
    block.threads([&](Thread t) {
      for (int i = t.x; i < int(own.size()); i += max_threads)
        to(own.begin + i) = shared.costs[(halo + i) / 4][(halo + i) % 4];
    });
  }

 private:
  /// One row. Its line is read before the barrier, after which the next batch may arrive.
  static PAGEFALL_KERNEL void descend(const Block& block, Shared& shared, int y,
                                      PerThread<Four>& costs) {
    int *firsts = shared.firsts[y % 2], *lasts = shared.lasts[y % 2];
    block.threads([&](Thread t) { firsts[t.x] = costs[t][0], lasts[t.x] = costs[t][3]; });
    PerThread<Four> line(block);
    block.threads([&](Thread t) { line[t] = shared.lines[y][t.x]; });
    block.sync();
    block.threads([&](Thread t) {
      const Four own = costs[t];
      const int above[6] = {lasts[std::max(t.x - 1, 0)],
                            own[0],
                            own[1],
                            own[2],
                            own[3],
                            firsts[std::min(t.x + 1, max_threads - 1)]};
      for (int x = 0; x < 4; ++x)
        costs[t][x] = line[t][x] + std::min(above[x], std::min(above[x + 1], above[x + 2]));
    });
  }
};

}  // namespace pagefall::pathfinder
