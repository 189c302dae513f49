#include "solver/by_panels.hpp"
#include "solver/elimination.hpp"
#include "solver/tile_pivots.hpp"

namespace pagefall::panels {

/// The rest of the matrix is updated once for so many pivots, which lets the product run near its
/// full rate.
constexpr Index panel_width = 4 * side;

/// What becomes of a tile that holds multipliers.
enum class Form {
  in_place,  ///< They replace the cells that they eliminate.
  apart,     ///< They go to `lower` and leave zeros, and a right-hand side is eliminated too.
  cholesky,  ///< D becomes a Cholesky factor. Those below it go to `lower`, and A stays.
};

struct Factors {
  Form form;
  View<float> a, lower, b;
  Home home;
};

template <Place place>
struct Pivots : Factors {
  static constexpr bool separate_views = true;
  Box cells;
  Range pivots;
  View<const float> d, d_sides = b;

  using Tile = TilePivots<place>;
  struct Shared {
    Cross crosses[2];
    float diagonal[side];
  };
  static constexpr int max_threads = lanes * lanes, min_blocks = 1;

  PAGEFALL_KERNEL bool has_sides() const { return Tile::on_pivot_cols && form == Form::apart; }
  PAGEFALL_KERNEL bool changes_a() const { return Tile::on_pivot_rows || form != Form::cholesky; }
  PAGEFALL_KERNEL bool writes_lower() const { return has_sides() || !changes_a(); }

  Grid grid() const { return cover(cells, {side, side}).with_threads({lanes, lanes}).at(home); }
  Index steps() const { return pivots.size(); }
  void footprint(Touches& touch, Box box, Range some) const {
    if (some.begin == 0) {
      touch.reads(a, box);
      if (place != Place::diagonal) touch.reads(d, {pivots, pivots});
      if (place == Place::below && has_sides()) touch.reads(d_sides, pivots);
    }
    if (some.end < steps()) return;
    if (changes_a()) touch.updates(a, box);
    if (writes_lower()) touch.writes(lower, box);
    if (has_sides()) touch.updates(b, box.rows);
  }

  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    const Box box = block.box();
    PerThread<typename Tile::Registers> registers(block);
    block.threads([&](Thread t) { load(box, t, registers[t]); });
    Tile::run(block, shared.crosses, registers, int(pivots.size()));
    if (place == Place::diagonal && form == Form::cholesky)
      return store_cholesky(block, shared, registers);
    block.threads([&](Thread t) { store(box, t, registers[t].own); });
  }

  PAGEFALL_KERNEL void load(const Box& box, const Thread& t, typename Tile::Registers& mine) const {
    mine.own.in(box, t, [&](Point at, float& cell) { cell = a.get(at); });
    if (has_sides()) mine.own.beside(box.rows, t, [&](Index i, float& cell) { cell = b(i); });
    if (place == Place::diagonal) return;
    mine.d.in({pivots, pivots}, t, [&](Point at, float& cell) { cell = d.get(at); });
    if (has_sides()) mine.d.beside(pivots, t, [&](Index i, float& cell) { cell = d_sides(i); });
  }

  PAGEFALL_KERNEL void store(const Box& box, const Thread& t, Patch& own) const {
    if (!writes_lower()) return own.in(box, t, [&](Point at, float cell) { a(at) = cell; });
    own.in(box, t, [&](Point at, float cell) {
      const bool multiplier = place == Place::below || at.col < at.row;
      lower(at) = multiplier ? cell : 0;
      if (changes_a()) a(at) = multiplier ? 0 : cell;
    });
    if (has_sides()) own.beside(box.rows, t, [&](Index i, float cell) { b(i) = cell; });
  }

  /// Where L U is symmetric, the factor is U with each row divided by the root of its pivot.
  PAGEFALL_KERNEL void store_cholesky(Block block, Shared& shared,
                                      PerThread<typename Tile::Registers>& registers) const {
    block.threads([&](Thread t) {
      PAGEFALL_UNROLL
      for (int i = 0; i < each; ++i)
        if (t.x == t.y && t.y + i * lanes < pivots.size())
          shared.diagonal[t.y + i * lanes] = 1 / sqrtf(registers[t].own.cells[i][i]);
    });
    block.sync();
    block.threads([&](Thread t) {
      registers[t].own.in(cells, t, [&](Point at, float cell) {
        a(at) = at.col < at.row ? 0 : cell * shared.diagonal[at.row - pivots.begin];
      });
    });
  }
};

/// Within a panel, each tile of pivots updates the panel's own rows and columns alone.
static void factor(Steps& steps, const Factors& factors) {
  const View<float>&a = factors.a, &lower = factors.lower;
  const Index n = a.rows();
  const auto subtract = [&](const Box& cells, Range terms) {
    product::multiply_by_tiles(steps, {lower, a, a, -1, 1}, {cells, terms, factors.home});
  };
  for (Index start = 0; start < n; start += panel_width) {
    const Range panel(start, std::min(start + panel_width, n)), beyond(panel.end, n);
    for (Index first = start; first < panel.end; first += side) {
      const Range pivots(first, std::min(first + side, n));
      const Range rest(pivots.end, n), inside(pivots.end, panel.end);
      steps.launch(Pivots<Place::diagonal>{factors, {pivots, pivots}, pivots});
      if (rest.empty()) return;
      steps.launch(Pivots<Place::right>{factors, {pivots, rest}, pivots, lower});
      steps.launch(Pivots<Place::below>{factors, {rest, pivots}, pivots, a});
      subtract({rest, inside}, pivots);
      subtract({inside, beyond}, pivots);
    }
    subtract({beyond, beyond}, panel);
  }
}

void factor_lu(Steps& steps, const View<float>& a) {
  factor(steps, {Form::in_place, a, a, {}, cyclic_rows(a.rows(), side)});
}

void eliminate(Steps& steps, const View<float>& a, const View<float>& m, const View<float>& b) {
  factor(steps, {Form::apart, a, m, b, cyclic_rows(a.rows(), side)});
}

Work work_to_factor(Index n) {
  const double updates = std::pow(n, 3) / 3;
  return {.flops = 2 * updates, .bytes = 8 * (updates / panel_width + std::pow(n, 2))};
}

void divide_by_cholesky(Steps& steps, const View<float>& a, const View<float>& r,
                        const View<float>& q, Range pivots, Home home) {
  steps.launch(
      Pivots<Place::diagonal>{{Form::cholesky, r, {}, {}, home}, {pivots, pivots}, pivots});
  steps.launch(
      Pivots<Place::below>{{Form::cholesky, a, q, {}, home}, {{0, a.rows()}, pivots}, pivots, r});
}

}  // namespace pagefall::panels
