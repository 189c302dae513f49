// lud: A = L U in place and without pivoting, in tiles of 16 x 16. For each tile D on the diagonal,
// with R right of it, B below it and the rest C:
//   D = L U,   R = L⁻¹ R,   B = B U⁻¹,   C -= B R.
// Only the last tile of a row or column can be partial.
#include "common/rounds.hpp"
#include "pagefall/workload.hpp"
#include "solver/by_panels.hpp"
#include "solver/elimination.hpp"

namespace pagefall::lud {

constexpr int side = 16;
/// Padded, so that threads which each walk a row use different banks.
using Tile = float[side][side + 1];

/// What all kernels of one step share.
struct Step {
  static constexpr bool separate_views = true;
  View<float> a;
  Index first;  ///< The first row and column of D.

  static constexpr bool stages = true;

  PAGEFALL_KERNEL Range pivots() const { return {first, std::min(first + side, a.rows())}; }
  PAGEFALL_KERNEL Range rest() const { return {first + side, a.rows()}; }
  PAGEFALL_KERNEL Box diagonal() const { return {pivots(), pivots()}; }
  Grid over(const Box& cells, Index cols, Shape threads) const {
    return cover(cells, {side, cols}).with_threads(threads).at(cyclic_rows(a.rows(), side));
  }

  /// These two are phases of 16 threads, each of which moves a column.
  PAGEFALL_KERNEL static void load(const Block& block, Tile& tile, const View<const float>& from,
                                   const Box& box) {
    block.threads([&](Thread t) {
      for (int y = 0; y < box.rows.size() && t.x < box.cols.size(); ++y)
        block.stage(&tile[y][t.x], from, {box.rows.begin + y, box.cols.begin + t.x});
    });
  }
  PAGEFALL_KERNEL void store(const Block& block, const Tile& tile, const Box& box) const {
    block.threads([&](Thread t) {
      for (int y = 0; y < box.rows.size() && t.x < box.cols.size(); ++y)
        a(box.rows.begin + y, box.cols.begin + t.x) = tile[y][t.x];
    });
  }
};

/// A thread per row of D.
struct Factor : Step {
  struct Shared {
    Tile d;
  };
  static constexpr int max_threads = side;

  Grid grid() const { return over(diagonal(), side, side); }
  void footprint(Touches& touch, Box cells) const { touch.updates(a, cells); }
  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    Tile& d = shared.d;
    const int size = int(pivots().size());
    load(block, d, a, diagonal());
    block.sync();
    for (int pivot = 0; pivot + 1 < size; ++pivot) {
      block.threads([&](Thread t) {
        if (t.x <= pivot || t.x >= size) return;
        const float multiplier = d[t.x][pivot] /= d[pivot][pivot];
        for (int col = pivot + 1; col < size; ++col) d[t.x][col] -= multiplier * d[pivot][col];
      });
      block.sync();
    }
    store(block, d, diagonal());
  }
};

/// A thread per column of R, or per row of B.
struct Substitute : Step {
  bool below;
  View<const float> factors = a;  ///< A view of its own lets D lie apart when it is streamed.

  struct Shared {
    Tile d, own;
  };
  static constexpr int max_threads = side;

  Grid grid() const {
    return over(below ? Box{rest(), pivots()} : Box{pivots(), rest()}, side, side);
  }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(factors, diagonal());
    touch.updates(a, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    const Box box = block.box();
    const Tile& d = shared.d;
    Tile& own = shared.own;
    load(block, shared.d, factors, diagonal());
    load(block, own, a, box);
    block.sync();
    block.threads([&](Thread t) {
      if (t.x >= (below ? box.rows.size() : box.cols.size())) return;
      for (int i = 0; i < side; ++i) {
        float& cell = below ? own[t.x][i] : own[i][t.x];
        float sum = 0;
        // One product for both cases, which every build then fuses with its addition alike.
        for (int k = 0; k < i; ++k)
          sum += (below ? own[t.x][k] : d[i][k]) * (below ? d[k][i] : own[k][t.x]);
        cell = below ? (cell - sum) / d[i][i] : cell - sum;
      }
    });
    block.sync();
    store(block, own, box);
  }
};

/// A block keeps one tile of B, and works through four tiles of C along a row.
struct Eliminate : Step {
  View<const float> left = a, above = a;

  struct Shared {
    Tile b, r[2];
  };
  static constexpr int max_threads = side * side;

  Grid grid() const { return over({rest(), rest()}, 4 * side, {side, side}); }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(left, {cells.rows, pivots()});
    touch.reads(above, {pivots(), cells.cols});
    touch.updates(a, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    const Box box = block.box();
    const auto col_of = [&](Thread t, int tile) { return box.cols.begin + tile * side + t.x; };
    const auto stage = [&](Thread t, int tile, int slot) {
      if (tile == 0 && t.row < box.rows.end)
        block.stage(&shared.b[t.y][t.x], left, {t.row, first + t.x});
      if (col_of(t, tile) < box.cols.end)
        block.stage(&shared.r[slot][t.y][t.x], above, {first + t.y, col_of(t, tile)});
    };
    double_buffered(block, int(ceil_div(box.cols.size(), side)), stage, [&](int tile, int slot) {
      block.threads([&](Thread t) {
        if (t.row >= box.rows.end || col_of(t, tile) >= box.cols.end) return;
        float sum = 0;
        for (int k = 0; k < side; ++k) sum += shared.b[t.y][k] * shared.r[slot][k][t.x];
        a(t.row, col_of(t, tile)) -= sum;
      });
    });
  }
};

class Lud : public Workload {
 public:
  explicit Lud(Setup& setup)
      : n_(setup.dimension("n", "rows and columns", [](double n) { return 4 * n * n; },
                           {.most = 1 << 24, .multiple = side})),
        a0_(setup.noise(), n_),
        a_(setup.input<float>("A", {n_, n_}, a0_)),
        tuned_(setup.tuned()) {
    setup.result(a_);
    const double updates = std::pow(n_, 3) / 3;
    setup.work(tuned_ ? panels::work_to_factor(n_)
                      : Work{.flops = 2 * updates, .bytes = 8 * updates / side});
  }

  void run(Steps& steps) const override {
    if (tuned_) return panels::factor_lu(steps, a_);
    for (Step step{a_, 0};; step.first += side) {
      steps.launch(Factor{step});
      if (step.rest().empty()) return;
      steps.launch(Substitute{step, false});
      steps.launch(Substitute{step, true});
      steps.launch(Eliminate{step});
    }
  }

  void check(Check& check) const override { check_factors(check, a_, a_, a0_); }

  void plain(Arrays& arrays) const override {
    const auto a = arrays[a_];
    for (Index pivot = 0; pivot < n_; ++pivot) {
      for (Index row = pivot + 1; row < n_; ++row) {
        const float multiplier = a(row, pivot) /= a(pivot, pivot);
        for (Index col = pivot + 1; col < n_; ++col) a(row, col) -= multiplier * a(pivot, col);
      }
    }
  }

 private:
  Index n_;
  StableMatrix a0_;
  View<float> a_;
  bool tuned_;
};

const Registration<Lud> registration({.name = "lud",
                                      .summary = "LU decomposition in tiles",
                                      .has_tuned = true,
                                      .host_bytes = Index{1} << 20});

}  // namespace pagefall::lud
