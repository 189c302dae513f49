// The modified Gram-Schmidt process on panels of 128 columns. For each panel P of A, with L the
// columns after it:
//   PᵀP = TᵀT,   Q = P T⁻¹,   S = QᵀL,   L -= Q S,
// and T and S are those rows of R.
#include "common/packs.hpp"
#include "linear/block_gramschmidt.hpp"
#include "product/tile_sums.hpp"
#include "solver/by_panels.hpp"

namespace pagefall::gramschmidt {

using panels::side;

/// A panel's products have few tiles and long sums. So each sum is cut into `count` stretches of
/// rows, whose results wait one below the other in columns of Q that are not yet needed.
struct Stretches {
  Index length, count;

  /// `least` is at least twice a tile's side, which leaves Q room for the results.
  static Stretches of(Index rows, Index least) {
    constexpr Index most_stretches = 256;
    const Index length = std::max(least, round_up(ceil_div(rows, most_stretches), side));
    return {length, ceil_div(rows, length)};
  }
};

/// For each stretch, the transpose of a panel of `left` times some columns of `right`.
struct PartialDots {
  static constexpr bool separate_views = true;
  View<const float> left, right;
  View<float> parts;
  Range panel, cols;
  Stretches stretches;
  Home home;

  using T = product::Fastest;
  using Load = product::TileLoader<T, side, false>;
  using Sums = product::TileSums<T, Load, Load>;
  using Shared = Sums::Shared;
  static constexpr bool stages = true;
  static constexpr int max_threads = T::threads, min_blocks = T::min_blocks;

  Grid grid() const {
    const Range rows(0, std::min(stretches.count * side, parts.rows()));
    return cover({rows, cols}, {side, side}).with_threads(T::threads).at(home);
  }
  Index steps() const { return std::min(stretches.length, left.rows()); }
  void footprint(Touches& touch, Box cells, Range some) const {
    const Range own(cells.rows.begin / side, ceil_div(cells.rows.end, side));
    const bool whole = some.size() == steps();
    const Range rows =
        whole ? own.scaled(stretches.length) : some.shifted(own.begin * stretches.length);
    const Repeat repeat = whole ? Repeat{} : Repeat{own.size(), {stretches.length, 0}};
    touch.reads(left, {rows, panel}, repeat);
    touch.reads(right, {rows, cells.cols}, repeat);
    if (some.end == steps()) touch.writes(parts, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    const Box box = block.box();
    const Range terms = only(block.index().row).scaled(stretches.length) & Range(0, left.rows());
    PerThread<Sums::Registers> registers(block);
    Sums::add_terms(block, shared, registers, left, right, {panel.begin, box.cols.begin}, terms);
    block.threads([&](Thread t) {
      registers[t].each_four(t.id, [&](int row, int col, const Pack<float, 4>& sums) {
        if (row < box.rows.size())
          store_cells(parts, {box.rows.begin + row, box.cols.begin + col}, sums);
      });
    });
  }
};

/// Adds up the stretches into the panel's rows of R. Left of the panel, those are zero.
struct AddDots {
  View<const float> parts;
  View<float> r;
  Range panel, cols;
  Index stretches;
  Home home;

  static constexpr int max_threads = 2 * side;

  Grid grid() const { return cover({panel, cols}, {2, side}).at(home); }
  void footprint(Touches& touch, Box cells) const {
    const Box first(cells.rows.shifted(-panel.begin), cells.cols & Range(panel.begin, r.cols()));
    touch.reads(parts, first, {stretches, {side, 0}});
    touch.writes(r, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) {
      float sum = 0;
      for (Index i = 0; i < (t.col < panel.begin ? 0 : stretches); ++i)
        sum += parts(i * side + t.row - panel.begin, t.col);
      r(t.row, t.col) = sum;
    });
  }
};

void factor_by_panels(Steps& steps, const View<float>& a, const View<float>& r,
                      const View<float>& q) {
  const Index m = a.rows(), n = a.cols();
  const Home home{Axis::cols, n, side, 4};
  // PᵀP is a single tile, so only short stretches give it blocks enough.
  const Stretches own = Stretches::of(m, 2 * side), others = Stretches::of(m, 4 * side);
  for (Index first = 0; first < n; first += side) {
    const Range panel(first, std::min(first + side, n)), later(panel.end, n);
    steps.launch(PartialDots{a, a, q, panel, panel, own, home});
    steps.launch(AddDots{q, r, panel, {0, panel.end}, own.count, home});
    panels::divide_by_cholesky(steps, a, r, q, panel, home);
    if (later.empty()) return;
    steps.launch(PartialDots{q, a, q, panel, later, others, home});
    steps.launch(AddDots{q, r, panel, later, others.count, home});
    product::multiply_by_tiles(steps, {q, r, a, -1, 1}, {{{0, m}, later}, panel, home});
  }
}

Work work_by_panels(Shape matrix) {
  const auto cells = double(matrix.count());
  const double updates = 0.5 * cells * double(matrix.cols);
  return {.flops = 4 * updates, .bytes = 12 * (updates / side + cells)};
}

}  // namespace pagefall::gramschmidt
