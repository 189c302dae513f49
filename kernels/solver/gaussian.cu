// gaussian: elimination without pivoting, which makes A x = B triangular. For each pivot p, and
// every row r below it,
//   M(r, p) = A(r, p) / A(p, p),   A(r, :) -= M(r, p) A(p, :),   B(r) -= M(r, p) B(p).
#include <bit>

#include "pagefall/workload.hpp"
#include "solver/by_panels.hpp"
#include "solver/elimination.hpp"

namespace pagefall::gaussian {

/// A thread per row. Small matrices leave threads idle, so that they too have blocks to share out.
struct Multipliers {
  View<const float> a;
  View<float> m;
  Index pivot;
  Home home;

  static constexpr int max_threads = 512;

  Grid grid() const {
    return cover({{pivot + 1, a.rows()}, only(pivot)}, {home.unit, 1})
        .with_threads(max_threads)
        .at(home);
  }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(a, {only(pivot), only(pivot)});
    touch.reads(a, cells);
    touch.writes(m, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    const Range rows = block.box().rows;
    block.threads([&](Thread t) {
      const Index row = block.origin().row + t.x;
      if (rows.contains(row)) m(row, pivot) = a(row, pivot) / a(pivot, pivot);
    });
  }
};

/// A thread per cell. Those in the pivot's column update B too.
struct Update {
  static constexpr bool separate_views = true;
  View<const float> m;
  View<float> a, b;
  Index pivot;
  Home home;
  View<const float> pivot_row = a;  ///< A view of its own lets it lie apart when it is streamed.

  static constexpr int max_threads = 16;

  Grid grid() const { return cover({{pivot + 1, a.rows()}, {pivot, a.cols()}}, {4, 4}).at(home); }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(m, {cells.rows, only(pivot)});
    touch.reads(pivot_row, {only(pivot), cells.cols});
    touch.updates(a, cells);
    if (!cells.cols.contains(pivot)) return;
    touch.reads(b, only(pivot));
    touch.updates(b, cells.rows);
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) {
      const float multiplier = m(t.row, pivot);
      a(t.row, t.col) -= multiplier * pivot_row(pivot, t.col);
      if (t.col == pivot) b(t.row) -= multiplier * b(pivot);
    });
  }
};

class Gaussian : public Workload {
 public:
  explicit Gaussian(Setup& setup)
      : n_(setup.dimension("n", "equations", [](double n) { return 8 * n * n + 4 * n; },
                           {.least = 2, .most = 1 << 24, .multiple = 16})),
        a0_(setup.noise(), n_),
        b0_(setup.noise()),
        a_(setup.input<float>("A", {n_, n_}, a0_)),
        b_(setup.input<float>("B", n_, b0_)),
        m_(setup.input<float>("M", {n_, n_}, [](Index) { return 0; })),
        tuned_(setup.tuned()) {
    setup.result(a_);
    setup.result(b_);
    setup.result(m_);
    const double updates = std::pow(n_, 3) / 3;
    setup.work(tuned_ ? panels::work_to_factor(n_)
                      : Work{.flops = 2 * updates, .bytes = 8 * updates});
  }

  void run(Steps& steps) const override {
    if (tuned_) return panels::eliminate(steps, a_, m_, b_);
    const auto unit = Index(std::bit_floor(std::uint64_t(n_) / 8));
    const Home home = cyclic_rows(n_, std::clamp<Index>(unit, 4, Multipliers::max_threads));
    for (Index pivot = 0; pivot + 1 < n_; ++pivot) {
      steps.launch(Multipliers{a_, m_, pivot, home});
      steps.launch(Update{m_, a_, b_, pivot, home});
    }
  }

  void check(Check& check) const override {
    check_factors(check, m_, a_, a0_);
    const auto b = check.read(b_, b_.box());
    const auto restored = triangle_times(check, m_, Triangle::unit_lower, {b.begin(), b.end()});
    for (Index row = 0; row < n_; ++row)
      check.expect(restored[row], {b0_(row), 1e-6 * std::sqrt(row + 1)}, "L B in row", row);
    check.rows(a_, [&](Point first, const float* cells, Index count) {
      bool zero = true;
      for (Index i = 0; i < std::min(count, first.row - first.col); ++i)
        zero &= std::abs(cells[i]) < 1e-5F;
      if (!zero) check.fail("row " + std::to_string(first.row) + " of A is not eliminated");
    });
  }

  void plain(Arrays& arrays) const override {
    const auto a = arrays[a_], b = arrays[b_], m = arrays[m_];
    for (Index pivot = 0; pivot < n_; ++pivot) {
      for (Index row = pivot + 1; row < n_; ++row) {
        const float multiplier = m(row, pivot) = a(row, pivot) / a(pivot, pivot);
        for (Index col = pivot; col < n_; ++col) a(row, col) -= multiplier * a(pivot, col);
        b(row) -= multiplier * b(pivot);
      }
    }
  }

 private:
  Index n_;
  StableMatrix a0_;
  Noise b0_;
  View<float> a_, b_, m_;
  bool tuned_;
};

const Registration<Gaussian> registration({.name = "gaussian",
                                           .summary = "Gaussian elimination, pivot by pivot",
                                           .has_tuned = true,
                                           .host_bytes = Index{1} << 20});

}  // namespace pagefall::gaussian
