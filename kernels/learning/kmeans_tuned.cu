// The tuned kmeans: one launch for each iteration. Eight lanes share a point, with four features
// each, so points go straight from whole lines of memory into registers, where the centres are too.
//
// The nearest centre has the least |centre|² - 2 point · centre. That is as exact as the distance,
// and takes half the arithmetic.
#include "learning/kmeans.hpp"

namespace pagefall::kmeans {

PAGEFALL_KERNEL float next_centre(const View<const Index>& tallies, Index cluster, Index feature) {
  return moved(float(tallies(cluster, sum_cols + feature)), tallies(cluster, feature),
               tallies(cluster, features));
}

/// Finds the iteration's centres, labels the points and adds them up, for `sets` times 8 clusters.
template <int sets>
struct Iterate {
  static constexpr int lanes = features / 4, slots = lanes * sets;
  static constexpr int max_threads = 128, min_blocks = sets == 1 ? 4 : 3,
                       teams = max_threads / lanes;
  /// A team has a point in flight for each of its lanes, which stores that point's label.
  static constexpr int in_flight = lanes, per_round = teams * in_flight;
  static constexpr bool stages = true;

  using Four = Pack<float, 4>;
  struct Points {
    Four fours[in_flight];
  };
  struct PaddedPoints : Points {
    Four padding;
  };
  struct Shared {
    Vector centres[slots];
    Four sums[slots][max_threads];  ///< Each thread's own. They stay whole numbers below 2²⁴.
    int counts[sets][max_threads];
    PaddedPoints staged[max_threads];
  };

  View<const float> points;
  View<float> centres;
  View<int> labels;
  View<const Index> before;  ///< The last iteration's tallies.
  View<Index> tallies;
  Index iteration;

  /// Blocks are long, since each ends in atomics, unless that leaves too few for several GPUs.
  Grid grid() const {
    const Index rounds = std::clamp<Index>(points.rows() / (64 * per_round), 1, 16);
    return cover(Shape(points.rows()), rounds * per_round).with_threads(max_threads);
  }
  void footprint(Touches& touch, Box cells) const {
    const Box plane = centres.box().with(Axis::planes, only(iteration));
    if (iteration == 0) {
      touch.reads(centres, plane);
    } else {
      touch.reads(before, before.box());
      if (cells.cols.contains(0)) touch.writes(centres, plane);
    }
    touch.reads(points, {cells.cols, {0, features}});
    touch.writes(labels, cells);
    touch.reduces(tallies, tallies.box(), Op::sum);
  }

  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    const Index first = block.box().cols.begin;
    const int count = int(block.box().cols.size());
    block.threads([&](Thread t) { begin(t, shared, first == 0); });
    block.sync();
    PerThread<Lane> own(block);
    block.threads([&](Thread t) { take_centres(t, shared, own[t]); });

    // A warp's points of one round are neighbours.
    const auto point_of = [](Thread t, int round, int i) {
      return round * per_round + t.x / 32 * 4 * in_flight + 4 * i + t.x % 32 / lanes;
    };
    const auto fetch = [&](Thread t, int round, Points& into) {
      PAGEFALL_UNROLL
      for (int i = 0; i < in_flight; ++i)
        block.stage<4>(into.fours[i].cells, points,
                       {first + std::min(point_of(t, round, i), count - 1), t.x % lanes * 4});
    };
    PerThread<Points> held(block);
    Scratch scratch(block);
    const int rounds = (count + per_round - 1) / per_round;
    held_in_registers(block, rounds, held, shared.staged, fetch, [&](int round) {
      find_nearest(block, own, held, scratch);
      block.threads([&](Thread t) {
        int kept = 0;
        PAGEFALL_UNROLL
        for (int i = 0; i < in_flight; ++i) {
          const int label = scratch.least[t].keys[i] & (most_clusters - 1);
          if (t.x % lanes == i) kept = label;
          if (point_of(t, round, i) >= count) continue;
          Four sum = shared.sums[label][t.x];
          for (int f = 0; f < 4; ++f) sum[f] += held[t].fours[i][f];
          shared.sums[label][t.x] = sum;
          for (int set = 0; set < sets; ++set)
            own[t].counts[set] += label == set * lanes + t.x % lanes;
        }
        const int point = point_of(t, round, t.x % lanes);
        if (point < count) labels(first + point) = kept;
      });
    });

    block.threads([&](Thread t) {
      for (int set = 0; set < sets; ++set) shared.counts[set][t.x] = own[t].counts[set];
    });
    block.sync();
    block.threads([&](Thread t) { add_to_tallies(t, shared); });
  }

 private:
  /// Lane l looks after cluster l of each set.
  struct Lane {
    Four centres[sets][lanes];  ///< Its features of the cluster whose product it holds at turn i.
    int bases[sets];            ///< The key of a point at the origin.
    int counts[sets];
  };
  struct Dots {
    float of[in_flight][sets];
  };
  /// 16 times what is to be least, plus the cluster, so that the first of the nearest wins.
  struct Keys {
    int keys[in_flight];
  };
  struct Scratch {
    PAGEFALL_KERNEL explicit Scratch(const Block& block)
        : sent(block), least(block), other(block) {}
    PerThread<Dots> sent;
    PerThread<Keys> least, other;
  };

  PAGEFALL_KERNEL void begin(Thread t, Shared& shared, bool records) const {
    for (int i = t.x; i < slots * features; i += max_threads) {
      const int cluster = i / features, feature = i % features;
      float centre = 0;
      if (cluster < centres.rows()) {
        centre = iteration == 0 ? centres.get({0, cluster, feature})
                                : next_centre(before, cluster, feature);
        if (records && iteration > 0) centres(iteration, cluster, feature) = centre;
        if (records) tallies.reduce<Op::sum>({cluster, sum_cols + feature}, Index(centre));
      }
      shared.centres[cluster][feature] = centre;
    }
    for (auto& of_cluster : shared.sums) of_cluster[t.x] = {};
  }

  PAGEFALL_KERNEL void take_centres(Thread t, const Shared& shared, Lane& own) const {
    const int lane = t.x % lanes;
    PAGEFALL_UNROLL
    for (int set = 0; set < sets; ++set) {
      const int cluster = set * lanes + lane;
      for (int i = 0; i < lanes; ++i)
        own.centres[set][i] =
            shared.centres[set * lanes + (lane + lanes - 1 - i) % lanes].fours[lane];
      own.bases[set] = cluster < centres.rows()
                           ? most_clusters * int(distance(shared.centres[cluster], {})) + cluster
                           : 1 << 30;
    }
  }

  /// Leaves each point's least key in all its lanes.
  static PAGEFALL_KERNEL void find_nearest(const Block& block, PerThread<Lane>& own,
                                           PerThread<Points>& held, Scratch& scratch) {
    // Each cluster's product goes round the lanes, and ends in the one that looks after it.
    PerThread<Dots>& sent = scratch.sent;
    PAGEFALL_UNROLL
    for (int i = 0; i < lanes; ++i) {
      block.threads([&](Thread t) {
        for (int point = 0; point < in_flight; ++point)
          for (int set = 0; set < sets; ++set)
            for (int f = 0; f < 4; ++f) {
              const float term = held[t].fours[point][f] * own[t].centres[set][i][f];
              sent[t].of[point][set] = i == 0 && f == 0 ? term : sent[t].of[point][set] + term;
            }
      });
      if (i + 1 < lanes)
        block.shuffle(sent, [](int lane) { return (lane & -lanes) + ((lane - 1) & (lanes - 1)); });
    }
    block.threads([&](Thread t) {
      for (int point = 0; point < in_flight; ++point) {
        const auto key = [&](int set) {
          return own[t].bases[set] - 2 * most_clusters * int(sent[t].of[point][set]);
        };
        scratch.least[t].keys[point] = std::min(key(0), key(sets - 1));
      }
    });
    PAGEFALL_UNROLL
    for (int apart = 1; apart < lanes; apart *= 2) {
      block.threads([&](Thread t) { scratch.other[t] = scratch.least[t]; });
      block.shuffle(scratch.other, [&](int lane) { return lane ^ apart; });
      block.threads([&](Thread t) {
        for (int point = 0; point < in_flight; ++point)
          scratch.least[t].keys[point] =
              std::min(scratch.least[t].keys[point], scratch.other[t].keys[point]);
      });
    }
  }

  PAGEFALL_KERNEL void add_to_tallies(Thread t, const Shared& shared) const {
    for (int i = t.x; i < int(centres.rows()) * features; i += max_threads) {
      const int cluster = i / features, feature = i % features;
      float sum = 0;
      for (int team = 0; team < teams; ++team)
        sum += shared.sums[cluster][team * lanes + feature / 4][feature % 4];
      if (sum != 0) tallies.reduce<Op::sum>({cluster, feature}, Index(sum));
    }
    if (t.x >= centres.rows()) return;
    int count = 0;
    for (int team = 0; team < teams; ++team)
      count += shared.counts[t.x / lanes][team * lanes + t.x % lanes];
    if (count != 0) tallies.reduce<Op::sum>({t.x, features}, count);
  }
};

/// Writes the centres that follow from the last iteration.
struct LastCentres {
  View<const Index> tallies;
  View<float> centres;

  Grid grid() const { return cover(Shape(centres.rows(), features), {most_clusters, features}); }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(tallies, tallies.box());
    touch.writes(centres, cells.with(Axis::planes, only(centres.planes() - 1)));
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) {
      centres(centres.planes() - 1, t.row, t.col) = next_centre(tallies, t.row, t.col);
    });
  }
};

void run_tuned(Steps& steps, const TunedBuffers& buffers) {
  const auto& [points, centres, labels, even_tallies, odd_tallies] = buffers;
  View<Index> before = odd_tallies, tallies = even_tallies;
  for (Index i = 0; i < centres.planes() - 1; ++i, std::swap(before, tallies)) {
    steps.clear(tallies);
    if (centres.rows() <= Iterate<1>::slots) {
      steps.launch(Iterate<1>{points, centres, labels, before, tallies, i});
    } else {
      steps.launch(Iterate<2>{points, centres, labels, before, tallies, i});
    }
  }
  steps.launch(LastCentres{before, centres});
}

}  // namespace pagefall::kmeans
