// The forward pass of any table of layers over a batch of images, as a workload.
#pragma once

#include <optional>

#include "network/packing.hpp"
#include "pagefall/kept_memory.hpp"
#include "pagefall/workload.hpp"

namespace pagefall::network {

/// Adds a network's layers to an empty table.
using Architecture = void (*)(Table&);

class Network : public Workload, public KeepsMemory {
 public:
  Network(Setup& setup, Architecture architecture, int usual_side);

  void run(Steps& steps) const override;
  void check(Check& check) const override;
  /// The check reads one image's activations at a time, and unpacks them if it must.
  double kept_bytes(int) const override {
    const double row = sizeof(float) * activations_.cols();
    return bytes_to_read(row, 1) + (packing_ ? row : 0);
  }
  void plain(Arrays& arrays) const override;

 private:
  /// The batch repeats this many images, so that checking these in depth checks all.
  static constexpr Index distinct_images = 3;

  float weight(Index cell) const {
    return cell < table_.filter_cells() ? filter_(cell) : affine(cell);
  }
  /// A scale or a bias.
  float affine(Index cell) const;
  void fill(Setup& setup) const;
  void run_packed(Steps& steps) const;
  void check_layers(Check& check, const std::vector<float>& row) const;

  Table table_;
  std::vector<Layer> layers_;
  std::optional<Packing> packing_;  ///< Of the tuned variant, which has no scratch.
  Noise filter_, affine_, image_;
  View<float> weights_, activations_, scratch_;
};

/// For `Registration`.
template <Architecture architecture, int usual_side>
struct NetworkOf : Network {
  explicit NetworkOf(Setup& setup) : Network(setup, architecture, usual_side) {}
};

}  // namespace pagefall::network
