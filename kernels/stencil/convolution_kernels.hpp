// A 3 x 3 stencil (`depth` 1) or a 3 x 3 x 3 one (`depth` 3), plain, and the first tuned too.
#pragma once

#include "common/packs.hpp"
#include "common/rounds.hpp"
#include "pagefall/launch.hpp"

namespace pagefall::convolution {

/// For cells where the stencil does not fit. Fresh memory is zero, which would hide a skipped
/// block.
constexpr float border = 1;

template <int depth>
struct Stencil {
  static constexpr bool stages = true;
  static constexpr int reach = depth / 2;  ///< Across planes.
  View<const float> a;
  View<float> b;

  /// All weights differ and none is small, so that a wrong neighbour shows.
  static constexpr float weight(int plane, int row, int col) {
    const int i = 9 * plane + 3 * row + col;
    return float(i % 2 == 0 ? 4 + i : -4 - i) / 32;
  }
  PAGEFALL_KERNEL bool is_interior_row(Index plane, Index row) const {
    return Range{reach, a.planes() - reach}.contains(plane) && Range{1, a.rows() - 1}.contains(row);
  }
  PAGEFALL_KERNEL bool is_interior_col(Index col) const {
    return Range{1, a.cols() - 1}.contains(col);
  }
  PAGEFALL_KERNEL bool is_interior(Point at) const {
    return is_interior_row(at.plane, at.row) && is_interior_col(at.col);
  }
};

/// A thread per cell. Asynchronous staging brings in the block's neighbourhood plane by plane.
template <int depth>
struct PerCell : Stencil<depth> {
  using Stencil<depth>::a, Stencil<depth>::b, Stencil<depth>::reach;
  static constexpr int rows = 8, cols = 32, max_threads = rows * cols;
  struct Shared {
    float patch[1 + reach][rows + 2][cols + 2];
  };

  Grid grid() const { return cover(b.shape(), {rows, cols}); }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(a, cells.grown(1));
    touch.writes(b, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    const Point origin = block.origin();
    const auto fetch = [&](Thread t, int plane, int slot) {
      for (int i = t.id; i < (rows + 2) * (cols + 2); i += rows * cols) {
        const int y = i / (cols + 2), x = i % (cols + 2);
        const Point at{origin.plane + plane - reach, origin.row + y - 1, origin.col + x - 1};
        if (a.box().contains(at)) block.stage(&shared.patch[slot][y][x], a, at);
      }
    };
    PerThread<float> sum(block);
    staged_if_async(block, depth, fetch, [&](int plane, int slot) {
      block.threads([&](Thread t) {
        if (!this->is_interior(t.cell())) return;
        float total = sum[t];
        for (int y = 0; y < 3; ++y)
          for (int x = 0; x < 3; ++x)
            total += this->weight(plane, y, x) *
                     (block.async() ? shared.patch[slot][t.y + y][t.x + x]
                                    : a(t.plane + plane - reach, t.row + y - 1, t.col + x - 1));
        sum[t] = total;
      });
    });
    block.cells([&](Thread t) { b(t.cell()) = this->is_interior(t.cell()) ? sum[t] : border; });
  }
};

/// 32 x 128 cells with their halo, in shared memory. Each of 8 x 32 threads looks
/// after 4 x 4 of them.
class Patch {
 public:
  static constexpr int rows = 32, cols = 128, threads = 256;
  using Cells = Pack<float, 4>[4];  ///< One thread's.

  /// What staging `cells` reads. The halo is a whole pack wide, to keep the copies aligned.
  static Box read_for(const Box& cells) {
    return cells.grown(1).with(Axis::cols, cells.cols.grown(4));
  }

  /// Cells outside `a` get values from inside, which only the border sees. That leaves no branch
  /// between a thread's copies, so that they are all in flight at once.
  PAGEFALL_KERNEL void stage(const Block& block, Thread t, const View<const float>& a,
                             Point origin) {
    // Offsets from the origin, in 32 bits: with 64, this arithmetic would limit the rate.
    const int top = origin.row > 0 ? -1 : 0, left = origin.col > 0 ? -4 : 0;
    const int bottom = int(std::min<Index>(a.rows() - 1 - origin.row, rows));
    const int right = int(std::min<Index>(a.cols() - origin.col, cols + 4));
    const auto source = [&](unsigned pack, int cell, int cells) {
      const int y = int(pack / pitch) - 1, x = 4 * int(pack % pitch) + cell - 4;
      return Point{origin.row + std::min(std::max(y, top), bottom),
                   origin.col + std::min(std::max(x, left), right - cells)};
    };
    if (a.packs<4>() && a.cols() % 4 == 0) {
      PAGEFALL_UNROLL
      for (int copy = 0; copy < copies; ++copy) {
        const int i = copy * threads + t.id;
        block.stage<4>(packs_[i].cells, a, source(i, 0, 4));
      }
    } else {
      for (int i = t.id; i < 4 * pitch * (rows + 2); i += threads)
        block.stage(&packs_[i / 4][i % 4], a, source(i / 4, i % 4, 1));
    }
  }

  /// Adds the stencil, applied to this patch, to `sums`.
  PAGEFALL_KERNEL void apply(Thread t, Cells& sums) const {
    PAGEFALL_UNROLL
    for (int y = 0; y < 6; ++y) {
      const Pack<float, 4>* left = &packs_[(4 * t.y + y) * pitch + t.x];
      const Pack<float, 4> mid = left[1];
      const float line[6] = {left[0][3], mid[0], mid[1], mid[2], mid[3], left[2][0]};
      PAGEFALL_UNROLL
      for (int w = 0; w < 9; ++w) {
        const int row = w / 3, col = w % 3;
        if (y - row < 0 || y - row >= 4) continue;
        for (int x = 0; x < 4; ++x)
          sums[y - row][x] += Stencil<1>::weight(0, row, col) * line[x + col];
      }
    }
  }

 private:
  static constexpr int pitch = cols / 4 + 2, copies = int(ceil_div(pitch * (rows + 2), threads));
  Pack<float, 4> packs_[copies * threads];
};

/// A block marches down the rows, through a few patches.
struct Marching : Stencil<1> {
  static constexpr int max_threads = Patch::threads, min_blocks = 3;
  struct Shared {
    Patch patch[2];
  };

  /// Small grids get short marches, so that there are still blocks for several GPUs.
  Grid grid() const {
    const Shape tile(Patch::rows * std::clamp<Index>(b.rows() / 512, 1, 4), Patch::cols);
    return cover(b.shape(), tile).with_threads({Patch::rows / 4, Patch::cols / 4});
  }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(a, Patch::read_for(cells));
    touch.writes(b, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    const Box mine = block.box();
    const auto patch_at = [&](int round) {
      return Point{mine.rows.begin + Index{round} * Patch::rows, mine.cols.begin};
    };
    const auto fetch = [&](Thread t, int round, int slot) {
      shared.patch[slot].stage(block, t, a, patch_at(round));
    };
    const int rounds = int(ceil_div(mine.rows.size(), Patch::rows));
    double_buffered(block, rounds, fetch, [&](int round, int slot) {
      block.threads([&](Thread t) {
        Patch::Cells sums{};
        shared.patch[slot].apply(t, sums);
        store(t, patch_at(round), sums);
      });
    });
  }

 private:
  PAGEFALL_KERNEL void store(Thread t, Point origin, const Patch::Cells& sums) const {
    const bool all_interior = origin.col > 0 && origin.col + Patch::cols < b.cols() &&
                              origin.row > 0 &&
                              this->is_interior_row(origin.plane, origin.row + Patch::rows - 1);
    const Point first{origin.plane, origin.row + 4 * t.y, origin.col + 4 * t.x};
    if (all_interior && b.template packs<4>()) {
      for (int y = 0; y < 4; ++y) b.store({first.plane, first.row + y, first.col}, sums[y]);
      return;
    }
    PAGEFALL_UNROLL
    for (int y = 0; y < 4; ++y) {
      const Point at{first.plane, first.row + y, first.col};
      const bool interior = this->is_interior_row(at.plane, at.row);
      Pack<float, 4> cells;
      for (int x = 0; x < 4; ++x)
        cells[x] = interior && this->is_interior_col(at.col + x) ? sums[y][x] : border;
      if (at.row < b.rows()) store_cells(b, at, cells);
    }
  }
};

}  // namespace pagefall::convolution
