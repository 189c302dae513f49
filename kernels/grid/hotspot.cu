// hotspot: the temperature of a chip, by repeated steps of the stencil in hotspot.hpp.
//
// Power and temperature start as sums of cosine waves with seeded frequencies. These are
// eigenvectors of the stencil, so every cell is known in closed form after any number of steps.
#include "grid/hotspot.hpp"

#include <array>
#include <numbers>
#include <utility>

#include "grid/hotspot_tuned.hpp"
#include "pagefall/workload.hpp"

namespace pagefall::hotspot {

constexpr int wave_count = 4;
using Amplitudes = std::array<double, wave_count>;

/// The first wave is the constant one.
constexpr Amplitudes first_temperature{ambient + 5, 8, -6, 4};
constexpr Amplitudes power_amplitudes{1.0, -0.4, 0.3, 0.25};

/// cos(angle (i + 1/2)) along one axis.
struct Wave {
  double angle = 0;
  std::vector<double> values;

  Wave() = default;
  Wave(Index half_periods, Index n) : angle(std::numbers::pi * half_periods / n), values(n) {
    for (Index i = 0; i < n; ++i) values[i] = std::cos(angle * (i + 0.5));
  }
  double damping() const { return 2 - 2 * std::cos(angle); }
};

class Hotspot : public Workload {
 public:
  explicit Hotspot(Setup& setup)
      : tuned_(setup.tuned()),
        n_(setup.dimension("n", "cells along each side", [](double n) { return 12 * n * n; },
                           {.most = 1 << 24, .multiple = 32})),
        iterations_(setup.integer("iterations", "time steps", 10, {.most = 1'000'000})),
        frequencies_(setup.noise()),
        power_(setup.input<float>(
            "power", {n_, n_},
            [this](Index row, Index col) { return sum_of_waves(power_amplitudes, row, col); })),
        temperature_(setup.input<float>(
            "temperature", {n_, n_},
            [this](Index row, Index col) { return sum_of_waves(first_temperature, row, col); })),
        next_(setup.buffer<float>("next", {n_, n_})) {
    setup.result(result());
    const double cells = double(n_) * n_;
    setup.work({.flops = 14 * cells * iterations_, .bytes = 12 * cells * passes()});
  }

  void prepare() override {
    for (Index i = 0; i < wave_count; ++i) {
      // Short enough that neighbours differ, long enough not to die out at once.
      const auto wave = [&](Index axis) {
        return Wave(i == 0 ? 0 : n_ / 16 + frequencies_.below(ceil_div(n_, 4), {i, axis}), n_);
      };
      down_[i] = wave(0);
      across_[i] = wave(1);
    }
  }

  void run(Steps& steps) const override {
    View<float> from = temperature_, to = next_;
    const auto count = [&](Index pass) {
      return int(share({0, iterations_}, pass, passes()).size());
    };
    for (Index pass = 0; pass < passes(); ++pass, std::swap(from, to))
      tuned_ ? steps.launch(SeveralSteps{power_, from, to, count(pass), count(0)})
             : steps.launch(TimeStep{power_, from, to});
  }

  void check(Check& check) const override {
    Amplitudes last;
    for (int i = 0; i < wave_count; ++i) {
      const double loss = kz + kx * across_[i].damping() + ky * down_[i].damping();
      const double steady = (power_amplitudes[i] + (i == 0 ? double{kz} * ambient : 0)) / loss;
      last[i] = steady + (first_temperature[i] - steady) * std::pow(1 - loss, iterations_);
    }
    // Each step rounds a value of about 100, and cooling forgets the error after 1 / kz steps.
    const double tolerance = 2e-5 * (1 + std::min(double(iterations_), 1.0 / kz));
    check.all(result(),
              [&](Index row, Index col) { return Near{sum_of_waves(last, row, col), tolerance}; });
  }

  void plain(Arrays& arrays) const override {
    const auto power = arrays[power_];
    auto from = arrays[temperature_], to = arrays[next_];
    for (Index i = 0; i < iterations_; ++i, std::swap(from, to))
      for (Index row = 0; row < n_; ++row)
        for (Index col = 0; col < n_; ++col)
          to(row, col) = heated(cross_at(from, from.shape, row, col), power(row, col));
  }

 private:
  Index passes() const { return tuned_ ? SeveralSteps::passes_for(iterations_) : iterations_; }
  View<float> result() const { return iterations_ % 2 == 0 ? temperature_ : next_; }

  double sum_of_waves(const Amplitudes& amplitudes, Index row, Index col) const {
    double sum = 0;
    for (int i = 0; i < wave_count; ++i)
      sum += amplitudes[i] * down_[i].values[row] * across_[i].values[col];
    return sum;
  }

  bool tuned_;
  Index n_, iterations_;
  Noise frequencies_;
  std::array<Wave, wave_count> down_, across_;
  View<float> power_, temperature_, next_;
};

const Registration<Hotspot> registration({.name = "hotspot",
                                          .summary = "a chip's temperature: an iterated stencil",
                                          .has_tuned = true,
                                          .host_bytes = Index{8} << 20});

}  // namespace pagefall::hotspot
