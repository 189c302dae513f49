// kmeans: Lloyd's algorithm for a fixed number of iterations. Each point joins its nearest centre,
// and each centre moves to the mean of its points, rounded to whole numbers.
#include "learning/kmeans.hpp"

namespace pagefall::kmeans {

/// The first of the nearest centres.
PAGEFALL_KERNEL int nearest_centre(const Vector& point, const Vector* centres, int clusters) {
  int nearest = 0;
  float least = std::numeric_limits<float>::max();
  for (int cluster = 0; cluster < clusters; ++cluster) {
    const float here = distance(point, centres[cluster]);
    if (here < least) least = here, nearest = cluster;
  }
  return nearest;
}

/// Labels each point with its cluster, and adds it to that cluster's sums.
struct Assign {
  static constexpr bool stages = true;
  static constexpr int max_threads = batch, warps = batch / 32;
  struct Shared {
    PaddedVector slots[2][batch];
    Vector centres[most_clusters];
    int labels[batch];
    int sums[warps][most_clusters][sum_cols];
  };
  View<const float> points, centres;
  View<int> labels;
  View<Index> sums;
  Index iteration;

  Grid grid() const { return grid_over(points); }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(centres, centres.box().with(Axis::planes, only(iteration)));
    touch.reads(points, {cells.cols, {0, features}});
    touch.writes(labels, cells);
    touch.reduces(sums, sums.box(), Op::sum);
  }

  PAGEFALL_KERNEL void operator()(Block block, Shared& s) const {
    const int clusters = int(centres.rows());
    block.threads([&](Thread t) {
      for (int i = t.id; i < clusters * features; i += batch)
        s.centres[i / features][i % features] = centres(iteration, i / features, i % features);
      for (int i = t.id; i < clusters * sum_cols; i += batch)
        for (auto& of_warp : s.sums) of_warp[i / sum_cols][i % sum_cols] = 0;
    });
    for_each_batch(block, points, s.slots, [&](const PaddedVector* staged, Index first, int count) {
      block.threads([&](Thread t) {
        if (t.id >= count) return;
        const Vector point = staged[t.id];
        labels(first + t.id) = s.labels[t.id] = nearest_centre(point, s.centres, clusters);
      });
      block.sync();
      block.threads([&](Thread t) { add_up(s, staged, count, t.id / 32, t.id % 32); });
    });
    block.sync();
    block.threads([&](Thread t) {
      for (int i = t.id; i < clusters * sum_cols; i += batch) {
        Index sum = 0;
        for (const auto& of_warp : s.sums) sum += of_warp[i / sum_cols][i % sum_cols];
        if (sum != 0) sums.reduce<Op::sum>({i / sum_cols, i % sum_cols}, sum);
      }
    });
  }

  /// Each warp has sums of its own and each of its threads one feature, so none needs an atomic.
  static PAGEFALL_KERNEL void add_up(Shared& s, const PaddedVector* staged, int count, int warp,
                                     int feature) {
    static_assert(features == 32);
    for (int point = warp; point < count; point += warps) {
      int* cluster = s.sums[warp][s.labels[point]];
      cluster[feature] += int(staged[point][feature]);
      if (feature == 0) ++cluster[features];
    }
  }
};

/// Writes the next iteration's centres.
struct Average {
  View<const Index> sums;
  View<float> centres;
  Index iteration;

  Grid grid() const { return cover(Shape(centres.rows(), features), {most_clusters, features}); }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(sums, sums.box());
    touch.reads(centres, cells.with(Axis::planes, only(iteration)));
    touch.writes(centres, cells.with(Axis::planes, only(iteration + 1)));
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) {
      centres(iteration + 1, t.row, t.col) =
          moved(centres(iteration, t.row, t.col), sums(t.row, t.col), sums(t.row, features));
    });
  }
};

class Kmeans : public Workload {
 public:
  explicit Kmeans(Setup& setup)
      : tuned_(setup.tuned()),
        clusters_(int(setup.integer("clusters", "centres to find", 8, {.most = most_clusters}))),
        iterations_(setup.integer("iterations", "rounds of labelling and averaging", 10,
                                  {.most = 1 << 20})),
        n_(setup.dimension("n", "points, of 32 features each",
                           [this](double n) {
                             const int sums = tuned_ ? 2 * tally_cols : sum_cols;
                             return 4 * (features + 1) * n +
                                    clusters_ * (4.0 * features * (iterations_ + 1) + 8 * sums);
                           })),
        clouds_{setup.noise(), setup.noise()},
        points_(setup.input<float>("points", {n_, features}, clouds_)),
        labels_(setup.buffer<int>("labels", n_)),
        // A plane for each iteration. The centres start at the first points.
        centres_(setup.input<float>("centres", {iterations_ + 1, clusters_, features}, clouds_)),
        sums_(setup.buffer<Index>("sums", {clusters_, tuned_ ? tally_cols : sum_cols})) {
    if (tuned_) odd_sums_ = setup.buffer<Index>("odd_sums", sums_.shape());
    setup.result(labels_);
    setup.result(centres_);
    setup.work({.flops = 3.0 * features * clusters_ * n_ * iterations_,
                .bytes = 4.0 * (features + 1) * n_ * iterations_});
  }

  void run(Steps& steps) const override {
    if (tuned_) return run_tuned(steps, {points_, centres_, labels_, sums_, odd_sums_});
    for (Index iteration = 0; iteration < iterations_; ++iteration) {
      steps.clear(sums_);
      steps.launch(Assign{points_, centres_, labels_, sums_, iteration});
      steps.launch(Average{sums_, centres_, iteration});
    }
  }

  /// Repeats the last iteration from its centres.
  void check(Check& check) const override {
    std::vector<float> cells =
        check.read(centres_, centres_.box().with(Axis::planes, {iterations_ - 1, iterations_ + 1}));
    const Array<float> centres{cells.data(), {2, clusters_, features}};
    const std::vector<Vector> before = vectors(centres, 0);
    const auto add = [&](Point first, const int* labels, Index count, double* sums) {
      for (Index i = 0; i < count; ++i) {
        const Vector point = clouds_.vector(first.col + i);
        const int label = nearest_centre(point, before.data(), clusters_);
        if (labels[i] != label)
          return check.expect(labels[i], {double(label)}, "the label of point", first.col + i);
        add_point(point, sums + label * sum_cols);
      }
    };
    const std::vector<double> sums = check.sums(labels_, clusters_ * sum_cols, add);
    for (int c = 0; c < clusters_; ++c)
      for (int f = 0; f < features; ++f) {
        const double* own = &sums[c * sum_cols];
        const float expected = moved(before[c][f], Index(own[f]), Index(own[features]));
        check.expect(centres(1, c, f), {expected}, "a feature of centre", c);
      }
  }

  void plain(Arrays& arrays) const override {
    const auto points = arrays[points_], centres = arrays[centres_];
    const auto labels = arrays[labels_];
    for (Index iteration = 0; iteration < iterations_; ++iteration) {
      const std::vector<Vector> before = vectors(centres, iteration);
      double sums[most_clusters][sum_cols] = {};
      for (Index i = 0; i < n_; ++i) {
        const Vector point = row_of(points, 0, i);
        labels(i) = nearest_centre(point, before.data(), clusters_);
        add_point(point, sums[labels(i)]);
      }
      for (int c = 0; c < clusters_; ++c)
        for (int f = 0; f < features; ++f)
          centres(iteration + 1, c, f) =
              sums[c][features] == 0 ? before[c][f] : std::round(sums[c][f] / sums[c][features]);
    }
  }

 private:
  static void add_point(const Vector& point, double* sums) {
    for (int f = 0; f < features; ++f) sums[f] += point[f];
    ++sums[features];
  }
  std::vector<Vector> vectors(const Array<float>& centres, Index plane) const {
    std::vector<Vector> all(clusters_);
    for (int c = 0; c < clusters_; ++c) all[c] = row_of(centres, plane, c);
    return all;
  }

  bool tuned_;
  int clusters_;
  Index iterations_, n_;
  Clouds clouds_;
  View<float> points_;
  View<int> labels_;
  View<float> centres_;
  View<Index> sums_, odd_sums_;
};

const Registration<Kmeans> registration({.name = "kmeans",
                                         .summary = "k-means clustering, a fixed number of rounds",
                                         .has_tuned = true,
                                         .host_bytes = Index{4} << 20});

}  // namespace pagefall::kmeans
