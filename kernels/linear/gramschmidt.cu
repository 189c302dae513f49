// gramschmidt: A = Q R by the modified Gram-Schmidt process. For each column k:
// R[k][k] = |A[:, k]|; Q[:, k] = A[:, k] / R[k][k]; and for each later column j,
// R[k][j] = Q[:, k] . A[:, j] and A[:, j] -= R[k][j] Q[:, k].
#include "linear/block_gramschmidt.hpp"
#include "linear/matrix_vector.hpp"

namespace pagefall::gramschmidt {

/// What the three kernels of column k share.
struct Column {
  View<float> a, r, q;
  Index threads, k;

  /// Columns are dealt out in turns, since the work drains from the left.
  Home home() const { return {Axis::cols, a.cols(), threads, 4}; }
};

/// A single thread, as published.
struct Norm : Column {
  Grid grid() const { return cover(only(k), 1).at(home()); }
  Index steps() const { return a.rows(); }
  void footprint(Touches& touch, Box, Range rows) const {
    touch.reads(a, {rows, only(k)});
    touch.writes(r, {only(k), only(k)});
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.threads([&](Thread) {
      double squares = 0;  // In a float, the diagonal's would swamp the rest of a long column.
      for (Index i = 0; i < a.rows(); ++i) {
        const double cell = a(i, k);
        squares += cell * cell;
      }
      r(k, k) = float(std::sqrt(squares));
    });
  }
};

/// A thread per row.
struct Scale : Column {
  Grid grid() const { return cover({{0, a.rows()}, only(k)}, {threads, 1}).at(home()); }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(a, cells);
    touch.reads(r, {only(k), only(k)});
    touch.writes(q, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) { q(t.row, k) = a(t.row, k) / r(k, k); });
  }
};

/// A thread per column. A later one goes down its column twice; an earlier one clears its cell of
/// R.
struct Project : Column {
  Grid grid() const { return cover(Shape(a.cols()), threads).at(home()); }
  Index steps() const { return 2 * a.rows(); }
  void footprint(Touches& touch, Box cells, Range steps) const {
    const Range later = cells.cols & Range{k + 1, a.cols()};
    touch.writes(r, {only(k), cells.cols & Range{0, k}});
    if (later.empty()) return;
    const Range summed = steps & Range{0, a.rows()};
    const Range changed = steps.shifted(-a.rows()) & Range{0, a.rows()};
    if (summed != changed) {
      touch.reads(q, {summed, only(k)});
      touch.reads(a, {summed, later});
    }
    touch.writes(r, {only(k), later});
    touch.reads(q, {changed, only(k)});
    touch.updates(a, {changed, later});
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) {
      const Index j = t.col;
      if (j < k) r(k, j) = 0;
      if (j <= k) return;
      float dot = 0;
      for (Index i = 0; i < a.rows(); ++i) dot += q(i, k) * a(i, j);
      r(k, j) = dot;
      for (Index i = 0; i < a.rows(); ++i) a(i, j) -= q(i, k) * dot;
    });
  }
};

/// Noise with a heavy diagonal. The noise's norm is at most 1.16 sqrt(rows) or so, which keeps the
/// condition number below 4.
struct Input {
  Noise noise;
  float diagonal;
  float operator()(Index row, Index col) const {
    return noise(row, col) + (row == col ? diagonal : 0);
  }
};

class GramSchmidt : public Workload, public KeepsMemory {
 public:
  explicit GramSchmidt(Setup& setup)
      : shape_(matrix_shape(setup, [](double m, double n) { return 4 * (2 * m + n) * n; })),
        tuned_(setup.tuned()),
        threads_(tuned_ ? 0 : linear::reference_threads(setup, shape_)),
        a0_{setup.noise(), 2 * std::sqrt(float(shape_.rows))},
        a_(setup.input<float>("A", shape_, a0_)),
        r_(setup.buffer<float>("R", {shape_.cols, shape_.cols})),
        q_(setup.buffer<float>("Q", shape_)) {
    if (shape_.rows < shape_.cols)
      throw BadInput("gramschmidt needs at least as many rows as columns, but m is " +
                     std::to_string(shape_.rows) + " and n is " + std::to_string(shape_.cols));
    setup.result(r_);
    setup.result(q_);
    const double updates = 0.5 * double(shape_.count()) * double(shape_.cols);
    setup.work(tuned_ ? work_by_panels(shape_) : Work{.flops = 4 * updates, .bytes = 12 * updates});
  }

  void run(Steps& steps) const override {
    if (tuned_) return factor_by_panels(steps, a_, r_, q_);
    for (Index k = 0; k < shape_.cols; ++k) {
      const Column column{a_, r_, q_, threads_, k};
      steps.launch(Norm{column});
      steps.launch(Scale{column});
      steps.launch(Project{column});
    }
  }

  /// Q R = A and QᵀQ = I on a probe, and R is triangular with a positive diagonal. Only one pair of
  /// matrices has all these properties.
  void check(Check& check) const override {
    const Vector v = probe(shape_.cols);
    const Vector av = times(check, shape_.rows, a0_, v);
    const Vector qrv = result_times(check, q_, result_times(check, r_, v));
    const Vector qtqv = q_transposed_times(check, result_times(check, q_, v));
    const double tolerance = 4e-6 * std::sqrt(double(shape_.rows));
    for (Index i = 0; i < shape_.rows; ++i)
      check.expect(qrv[i], {av[i], tolerance * a0_.diagonal}, "Q R times a probe, in row", i);
    for (Index j = 0; j < shape_.cols; ++j)
      check.expect(qtqv[j], {v[j], tolerance}, "the orthogonality of Q's column", j);
    check.rows(r_, [&](Point first, const float* cells, Index count) {
      for (Index i = 0; i < count && first.col + i <= first.row; ++i)
        if (first.col + i == first.row ? cells[i] <= 0 : cells[i] != 0)
          return check.fail("R is not upper triangular with a positive diagonal");
    });
  }

  double kept_bytes(int) const override { return bytes_to_tabulate(shape_.rows + shape_.cols); }

  void plain(Arrays& arrays) const override {
    const auto a = arrays[a_], r = arrays[r_], q = arrays[q_];
    const Index m = shape_.rows, n = shape_.cols;
    for (Index k = 0; k < n; ++k) {
      double squares = 0;
      for (Index i = 0; i < m; ++i) squares += double{a(i, k)} * a(i, k);
      r(k, k) = float(std::sqrt(squares));
      for (Index i = 0; i < m; ++i) q(i, k) = a(i, k) / r(k, k);
      for (Index i = 0; i < m; ++i)
        for (Index j = k + 1; j < n; ++j) r(k, j) += q(i, k) * a(i, j);
      for (Index i = 0; i < m; ++i)
        for (Index j = k + 1; j < n; ++j) a(i, j) -= q(i, k) * r(k, j);
    }
  }

 private:
  Vector q_transposed_times(Check& check, const Vector& x) const {
    return check.sums(q_, shape_.cols, [&](Point first, const float* cells, Index n, double* to) {
      for (Index i = 0; i < n; ++i) to[first.col + i] += cells[i] * x[first.row];
    });
  }

  Shape shape_;
  bool tuned_;
  Index threads_;
  Input a0_;
  View<float> a_, r_, q_;
};

const Registration<GramSchmidt> registration({.name = "gramschmidt",
                                              .summary = "QR decomposition, column by column",
                                              .has_tuned = true,
                                              .host_bytes = Index{1} << 20});

}  // namespace pagefall::gramschmidt
