// The tuned 3dconv. A thread marches through the planes with two rows of four cells, and reads each
// plane once for the three results that need it. Neighbours share cells through the L1 cache, so
// warps never wait for each other.
#pragma once

#include "stencil/convolution_kernels.hpp"

namespace pagefall::convolution {

struct ThroughPlanes : Stencil<3> {
  static constexpr int rows = 2;  ///< Of each thread.
  /// Seven warps leave each thread the 72 registers that it needs.
  static constexpr int max_threads = 224, min_blocks = 4;

  using Four = Pack<float, 4>;
  /// What a thread reads of one plane.
  struct Around {
    Four middle[rows + 2];
    float west[rows + 2], east[rows + 2];
  };
  struct Shared {
    Around staged[max_threads];
  };

  /// Small cubes get short marches, so that there are still blocks for several GPUs.
  Grid grid() const {
    const Shape threads(max_threads / 32, 32);
    const Shape tile(std::clamp<Index>(b.planes() / 8, 1, 32), rows * threads.rows,
                     4 * threads.cols);
    return cover(b.shape(), tile).with_threads(threads);
  }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(a, cells.grown(1));
    touch.writes(b, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    if (a.packs<4>() && b.packs<4>() && b.cols() % 4 == 0) {
      march<4>(block, shared);
    } else {
      march<1>(block, shared);
    }
  }

 private:
  struct Sums {
    Four by_plane[3][rows];  ///< The last lacks only the stencil's last plane.
  };

  /// Moves N cells at a time. Nothing is read for cells outside `a`, which only the border sees.
  template <int N>
  PAGEFALL_KERNEL void march(const Block& block, Shared& shared) const {
    const Box own = block.box();
    // A cube's side fits into 32 bits, and with 64 this arithmetic would limit the rate.
    const int side = int(a.cols()), front = int(own.planes.begin);
    // Whether cell `i` of a thread's `count` from `first` on lies `margin` inside the cube. With
    // whole packs, a thread that has any cells has all, which settles most when compiling.
    const auto inside = [&](int first, int count, int i, int margin) {
      return (i >= margin || first > 0) &&
             ((N == 4 && i + margin < count) || first + i + margin < side);
    };
    const auto with_cells = [&](Thread t, auto phase) {
      const int row = int(own.rows.begin) + rows * t.y, col = int(own.cols.begin) + 4 * t.x;
      if (row < side && col < side) phase(row, col);
    };
    const auto fetch = [&](Thread t, int round, Around& into) {
      const Index plane = std::min(std::max(front + round - 1, 0), side - 1);
      with_cells(t, [&](int row, int col) {
        PAGEFALL_UNROLL
        for (int y = 0; y < rows + 2; ++y) {
          const bool has_row = inside(row, rows, y - 1, 0);
          const auto has = [&](int x) { return has_row && inside(col, 4, x, 0); };
          const auto at = [&](int x) { return Point{plane, Index{row} + y - 1, Index{col} + x}; };
          for (int x = 0; x < 4; x += N)
            if (has(x)) block.stage<N>(&into.middle[y][x], a, at(x));
          if (has(-1)) block.stage(&into.west[y], a, at(-1));
          if (has(4)) block.stage(&into.east[y], a, at(4));
        }
      });
    };
    const auto store = [&](Thread t, int plane, const Four(&sums)[rows]) {
      with_cells(t, [&](int row, int col) {
        PAGEFALL_UNROLL
        for (int y = 0; y < rows; ++y) {
          const bool interior = plane > 0 && plane < side - 1 && inside(row, rows, y, 1);
          for (int x = 0; x < 4; x += N) {
            Pack<float, N> cells;
            for (int i = 0; i < N; ++i)
              cells[i] = interior && inside(col, 4, x + i, 1) ? sums[y][x + i] : border;
            if (inside(row, rows, y, 0) && inside(col, 4, x, 0))
              b.store({plane, Index{row} + y, Index{col} + x}, cells);
          }
        }
      });
    };
    PerThread<Around> held(block);
    PerThread<Sums> carried(block);
    const int rounds = int(own.planes.size()) + 2;
    held_in_registers(block, rounds, held, shared.staged, fetch, [&](int round) {
      block.threads([&](Thread t) {
        Sums sums{};
        for (int plane = 1; plane < 3; ++plane)
          for (int y = 0; y < rows; ++y)
            sums.by_plane[plane][y] = carried[t].by_plane[plane - 1][y];
        apply(held[t], sums);
        if (round >= 2) store(t, front + round - 2, sums.by_plane[2]);
        carried[t] = sums;
      });
    });
  }

  /// Adds each plane of the stencil, applied to one plane of cells, to its own sums.
  static PAGEFALL_KERNEL void apply(const Around& cells, Sums& sums) {
    PAGEFALL_UNROLL
    for (int y = 0; y < rows + 2; ++y) {
      const Four mid = cells.middle[y];
      const float line[6] = {cells.west[y], mid[0], mid[1], mid[2], mid[3], cells.east[y]};
      PAGEFALL_UNROLL
      for (int w = 0; w < 27; ++w) {
        const int plane = w / 9, row = w / 3 % 3, col = w % 3;
        if (y - row < 0 || y - row >= rows) continue;
        for (int x = 0; x < 4; ++x)
          sums.by_plane[plane][y - row][x] += weight(plane, row, col) * line[x + col];
      }
    }
  }
};

}  // namespace pagefall::convolution
