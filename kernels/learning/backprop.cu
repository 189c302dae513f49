// backprop: one training step of a network with n inputs, 16 hidden units and one output.
//   hidden(j) = sigmoid(sum over i of input(i) weights(i, j))
//   changes(i, j) = rate deltas(j) input(i) + momentum changes(i, j),   weights += changes
// The host adds up the forward kernel's partial sums, and finds the deltas from the output's error.
#include "learning/backprop.hpp"

namespace pagefall::backprop {

using PerHidden = Pack<double, hidden>;

/// The error of each hidden unit, from the sums that enter them.
PAGEFALL_KERNEL PerHidden hidden_deltas(const PerHidden& sums, const Noise& output_weights) {
  const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
  const double target = 0.1;
  double output = 0;
  for (int j = 0; j < hidden; ++j) output += sigmoid(sums[j]) * output_weights(j);
  output = sigmoid(output);
  const double output_delta = output * (1 - output) * (target - output);
  PerHidden deltas;
  for (int j = 0; j < hidden; ++j)
    deltas[j] = sigmoid(sums[j]) * (1 - sigmoid(sums[j])) * output_weights(j) * output_delta;
  return deltas;
}

/// A block sums 16 inputs for all hidden units, into one row of `partials`.
struct Forward {
  View<const float> input, weights;
  View<float> partials;
  Home home;

  struct Shared {
    float input[side], weights[side][hidden];
  };
  static constexpr bool stages = true;
  static constexpr int max_threads = side * hidden;

  Grid grid() const { return cover(weights.shape(), {side, hidden}).at(home); }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(input, cells.rows);
    touch.reads(weights, cells);
    touch.writes(partials, {{cells.rows.begin / side, ceil_div(cells.rows.end, side)}, cells.cols});
  }
  PAGEFALL_KERNEL void operator()(Block block, Shared& tile) const {
    block.cells([&](Thread t) {
      if (t.x == 0) block.stage(&tile.input[t.y], input, t.row);
      block.stage(&tile.weights[t.y][t.x], weights, t.cell());
    });
    block.sync();
    block.threads([&](Thread t) {
      if (t.y != 0) return;
      const int rows = int(block.box().rows.size());
      float sum = 0;
      for (int y = 0; y < rows; ++y) sum += tile.input[y] * tile.weights[y][t.x];
      partials(block.index().row, t.x) = sum;
    });
  }
};

/// On the host: a block adds up the partial sums of one unit of the home. Units do not depend on
/// the split, so neither does the order of additions.
struct AddPartials {
  View<const float> partials;
  View<double> totals;
  Index group;  ///< Rows of `partials` for each row of `totals`.

  Grid grid() const {
    return cover(totals.shape(), {1, hidden}).with_threads(1).at({.extent = totals.rows()});
  }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(partials, {cells.rows.scaled(group), cells.cols});
    touch.writes(totals, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.threads([&](Thread t) {
      const Range rows = only(t.row).scaled(group) & partials.box().rows;
      PerHidden sums{};
      for (Index row = rows.begin; row < rows.end; ++row)
        for (int j = 0; j < hidden; ++j) sums[j] += partials(row, j);
      for (int j = 0; j < hidden; ++j) totals(t.row, j) = sums[j];
    });
  }
};

/// On the host, in one thread.
struct OutputLayer {
  View<const double> totals;
  View<float> deltas;
  Noise output_weights;

  static constexpr int max_threads = 1;

  Grid grid() const { return cover(deltas.shape(), hidden).with_threads(1); }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(totals, totals.box());
    touch.writes(deltas, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.threads([&](Thread) {
      PerHidden sums{};
      for (Index row = 0; row < totals.rows(); ++row)
        for (int j = 0; j < hidden; ++j) sums[j] += totals(row, j);
      const PerHidden errors = hidden_deltas(sums, output_weights);
      for (int j = 0; j < hidden; ++j) deltas(j) = float(errors[j]);
    });
  }
};

/// A thread per weight.
struct Adjust : Adjustment {
  Grid grid() const { return cover(weights.shape(), {side, hidden}).at(home); }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) {
      const float change = rate * deltas(t.col) * input(t.row) + momentum * changes(t.row, t.col);
      weights(t.row, t.col) += change;
      changes(t.row, t.col) = change;
    });
  }
};

class Backprop : public Workload {
 public:
  explicit Backprop(Setup& setup)
      : tuned_(setup.tuned()),
        n_(setup.dimension("n", "inputs", bytes, {.multiple = side})),
        group_(round_up(ceil_div(n_, side * most_totals), tuned_ ? tuned_rows / side : 1)),
        scale_(1 / std::sqrt(float(n_))),
        input0_(setup.noise(0.25F, 1)),
        weights0_(setup.noise(-scale_, scale_)),
        changes0_(setup.noise(-scale_, scale_)),
        output_weights_(setup.noise(-0.5F, 0.5F)),
        input_(setup.input<float>("input", n_, input0_)),
        weights_(setup.input<float>("weights", {n_, hidden}, weights0_)),
        changes_(setup.input<float>("changes", {n_, hidden}, changes0_)),
        partials_(setup.buffer<float>("partials", {ceil_div(n_, side), hidden})),
        totals_(setup.buffer<double>("totals", {ceil_div(n_, side * group_), hidden})),
        deltas_(setup.buffer<float>("deltas", hidden)) {
    for (const auto& view : {weights_, changes_, partials_}) setup.result(view);
    setup.work({.flops = 7.0 * hidden * n_, .bytes = (20.0 * hidden + 12) * n_});
  }

  void run(Steps& steps) const override {
    const Home home{.extent = n_, .unit = side * group_};
    const Layer layer{input_, deltas_, weights_, changes_, partials_, totals_, home};
    if (tuned_) {
      forward_tuned(steps, layer);
    } else {
      steps.launch(Forward{input_, weights_, partials_, home});
      steps.on_host(AddPartials{partials_, totals_, group_});
    }
    steps.on_host(OutputLayer{totals_, deltas_, output_weights_});
    if (tuned_) {
      adjust_tuned(steps, layer);
    } else {
      steps.launch(Adjust{{input_, deltas_, weights_, changes_, home}});
    }
  }

  void check(Check& check) const override {
    const PerHidden deltas = hidden_deltas(check_partials(check), output_weights_);
    const double tolerance = 1e-6 * (scale_ + 0.01);
    // By rows, so that each input is regenerated once and not for every cell.
    const auto changed_from = [&](const char* what, auto before) {
      return [&, what, before](Point first, const float* cells, Index count) {
        const double step = rate * input0_(first.row);
        for (Index i = first.row, j = first.col; j < first.col + count; ++j, ++cells) {
          const Near expected{before(i, j) + step * deltas[int(j)] + momentum * changes0_(i, j),
                              tolerance};
          if (!expected.admits(*cells)) check.expect(*cells, expected, what, i);
        }
      };
    };
    check.rows(changes_, changed_from("a change of input", [](Index, Index) { return 0.0; }));
    check.rows(weights_, changed_from("a weight of input", weights0_));
  }

  void plain(Arrays& arrays) const override {
    const auto input = arrays[input_], weights = arrays[weights_], changes = arrays[changes_];
    const auto partials = arrays[partials_];
    PerHidden sums{};
    for (Index i = 0; i < n_; ++i) {
      for (int j = 0; j < hidden; ++j) {
        partials(i / side, j) += input(i) * weights(i, j);
        sums[j] += input(i) * weights(i, j);
      }
    }
    const PerHidden deltas = hidden_deltas(sums, output_weights_);
    for (Index i = 0; i < n_; ++i) {
      for (int j = 0; j < hidden; ++j) {
        changes(i, j) = rate * float(deltas[j]) * input(i) + momentum * changes(i, j);
        weights(i, j) += changes(i, j);
      }
    }
  }

 private:
  static constexpr int most_totals = 512;

  static double bytes(double n) {
    const double blocks = std::ceil(n / side);
    return 4 * (n + hidden * (2 * n + blocks + 2 * std::min(blocks, 1.0 * most_totals) + 1));
  }

  /// Gives their sums.
  PerHidden check_partials(Check& check) const {
    check.rows(partials_, [&](Point first, const float* cells, Index count) {
      double sums[hidden] = {};
      for (Index i = first.row * side; i < std::min(n_, (first.row + 1) * side); ++i) {
        const float input = input0_(i);
        for (int j = 0; j < hidden; ++j) sums[j] += input * weights0_(i, j);
      }
      for (Index j = 0; j < count; ++j)
        check.expect(cells[j], {sums[first.col + j], 1e-5 * scale_}, "a sum of block", first.row);
    });
    const auto add = [](Point first, const float* cells, Index count, double* sums) {
      for (Index i = 0; i < count; ++i) sums[first.col + i] += cells[i];
    };
    PerHidden sums;
    std::copy_n(check.sums(partials_, hidden, add).begin(), hidden, sums.cells);
    return sums;
  }

  bool tuned_;
  Index n_, group_;
  float scale_;  ///< Of the weights, so that no unit saturates at any size.
  Noise input0_, weights0_, changes0_, output_weights_;
  View<float> input_, weights_, changes_, partials_;
  View<double> totals_;
  View<float> deltas_;
};

const Registration<Backprop> registration({.name = "backprop",
                                           .summary = "a training step of a two-layer network",
                                           .has_tuned = true,
                                           .host_bytes = Index{32} << 20});

}  // namespace pagefall::backprop
