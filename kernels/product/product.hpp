// C = alpha A B + beta C: what gemm, 2mm, 3mm and syr2k are made of.
#pragma once

#include <cmath>

#include "pagefall/workload.hpp"

namespace pagefall::product {

struct Operands {
  static constexpr bool separate_views = true;
  View<const float> a, b;
  View<float> c;
  float alpha = 1, beta = 0;  ///< With a beta of 0, C is not read.
  bool b_transposed = false;  ///< The product is A times the transpose of B.

  Index steps() const { return a.cols(); }
  void footprint(Touches& touch, Box cells, Range k) const {
    declare(touch, cells, k, k.end >= steps());
  }
  void declare(Touches& touch, const Box& cells, Range k, bool last) const {
    touch.reads(a, {cells.rows, k});
    touch.reads(b, b_transposed ? Box{cells.cols, k} : Box{k, cells.cols});
    if (!last) return;  // The sums stay in registers until the last step.
    beta == 0 ? touch.writes(c, cells) : touch.updates(c, cells);
  }
  /// An explicit FMA rounds alike on every path, so that the split cannot change a bit.
  PAGEFALL_KERNEL float blend(float sum, float old) const { return fmaf(alpha, sum, beta * old); }
  PAGEFALL_KERNEL void finish(Point cell, float sum) const {
    c(cell) = blend(sum, beta == 0 ? 0 : c.get(cell));
  }
};

/// The same sums as `sum_per_cell`, with the threads of a row in step, as in a warp. Inlined beside
/// views that are known to be unchecked, this is a loop that the host can vectorise.
template <class K>
[[gnu::always_inline]] inline void sum_in_step(const K& kernel, const Box& box,
                                               float (&sums)[8][32]) {
  for (Index k = 0; k < kernel.a.cols(); ++k)
    for (Index i = 0; i < box.rows.size(); ++i)
      for (Index j = 0; j < box.cols.size(); ++j)
        sums[i][j] += kernel.term(box.rows.begin + i, box.cols.begin + j, k);
}

/// Adds up `kernel.term(row, col, k)` for each cell with k ascending, and finishes the cell.
template <class K>
PAGEFALL_KERNEL void sum_per_cell(const K& kernel, Block block) {
#ifdef __CUDA_ARCH__
  block.cells([&](Thread t) {
    float sum = 0;
#pragma unroll 16
    for (Index k = 0; k < kernel.a.cols(); ++k) sum += kernel.term(t.row, t.col, k);
    kernel.finish(t.cell(), sum);
  });
#else
  const Box box = block.box();
  float sums[8][32] = {};
  if (kernel.a.checked || kernel.b.checked) {
    sum_in_step(kernel, box, sums);
  } else {
    K unchecked = kernel;
    unchecked.a.checked = unchecked.b.checked = false;
    sum_in_step(unchecked, box, sums);
  }
  block.cells([&](Thread t) {
    kernel.finish(t.cell(), sums[t.row - box.rows.begin][t.col - box.cols.begin]);
  });
#endif
}

/// The block that `sum_per_cell` is written for.
inline constexpr Shape reference_tile{8, 32};

/// A thread per cell, for the `reference` variants; B is not transposed.
void multiply_by_cells(Steps& steps, const Operands& operands);

inline constexpr int tile_side = 128;

/// Some cells of C, and some terms of their sums. Each range begins on a multiple of `tile_side`,
/// and ends on one or at the edge of its matrix.
struct Portion {
  Box cells;
  Range terms;
  Home home;
};

/// Tiles through shared memory and registers, for the `tuned` variants.
void multiply_by_tiles(Steps& steps, const Operands& operands, const Portion& portion);
inline void multiply_by_tiles(Steps& steps, const Operands& operands) {
  multiply_by_tiles(steps, operands, {operands.c.box(), {0, operands.a.cols()}});
}

inline void multiply(Steps& steps, bool tuned, const Operands& operands) {
  tuned ? multiply_by_tiles(steps, operands) : multiply_by_cells(steps, operands);
}

/// The same with plain loops.
void multiply_plainly(const Arrays& arrays, const Operands& operands);

/// The side of `matrices` square matrices that fill the size.
inline Index square_side(Setup& setup, int matrices) {
  return setup.dimension("n", "side of each matrix", [=](double n) { return 4 * matrices * n * n; },
                         {.multiple = 128});
}

}  // namespace pagefall::product
