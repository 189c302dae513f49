// A network's buffers, its seeded weights, and its checks.
#include "network/network.hpp"

#include <limits>

namespace pagefall::network {
namespace {

/// Filters this small keep the output of a layer without scales, of about 1,000 taps, near 1.
constexpr float largest_filter = 1.0F / 16;

Table table_of(Setup& setup, Architecture architecture, int usual_side) {
  Table table(
      int(setup.integer("image", "pixels on each side of an image", usual_side, {.most = 4096})));
  architecture(table);
  const Index count = table.parameters();
  setup.integer("parameters", "the network's learned values; cannot be changed", count,
                {.least = count, .most = count});
  return table;
}

/// Calls `visit(tap, col)` for the inputs of one pixel that lie inside the map, from `channels`.
template <class Visit>
void for_each_input(const Layer& layer, Range channels, int pixel, Visit visit) {
  const auto [size, stride, pad] = layer.stencil;
  const int top = pixel / layer.out.side * stride - pad,
            left = pixel % layer.out.side * stride - pad;
  const Range rows = Range(top, top + size) & Range(0, layer.in.side);
  const Range cols = Range(left, left + size) & Range(0, layer.in.side);
  for (Index channel = channels.begin; channel < channels.end; ++channel)
    for (Index y = rows.begin; y < rows.end; ++y)
      for (Index x = cols.begin; x < cols.end; ++x)
        visit((channel * size + y - top) * size + x - left,
              layer.in.col(channel, y * layer.in.side + x));
}

double activated(Activation activation, int channel, double x) {
  if (activation == Activation::relu) return std::max(x, 0.0);
  if (activation == Activation::leaky) return std::max(x, 0.1 * x);
  const bool is_size = channel % box_channels == 2 || channel % box_channels == 3;
  return activation == Activation::none || is_size ? x : 1 / (1 + std::exp(-x));
}

/// The inputs of one pixel of a convolution, with the taps that they meet.
using Patch = std::vector<std::pair<int, float>>;

Patch patch_of(const Layer& layer, int pixel, const float* row) {
  Patch patch;
  if (layer.operation != Operation::convolve) return patch;
  patch.reserve(layer.taps());
  for_each_input(layer, {0, layer.in.channels}, pixel,
                 [&](Index tap, Index col) { patch.emplace_back(tap, row[col]); });
  return patch;
}

template <class Weights>
double convolved(const Layer& layer, int channel, int pixel, const Patch& patch, const float* row,
                 const Weights& weight) {
  const Index filter = layer.filters + Index{channel} * layer.taps();
  double sum = 0;
  for (const auto& [tap, input] : patch) sum += weight(filter + tap) * input;
  if (layer.normalises) sum *= weight(layer.scales + channel);
  sum += weight(layer.biases + channel);
  const double skip = layer.shortcut.channels > 0 ? row[layer.shortcut.col(channel, pixel)] : 0;
  return layer.activation == Activation::relu ? activated(layer.activation, channel, sum + skip)
                                              : activated(layer.activation, channel, sum) + skip;
}

/// One output of a layer, straight from its definition and the earlier part of an image's row.
template <class Weights>
double output_of(const Layer& layer, int channel, int pixel, const Patch& patch, const float* row,
                 const Weights& weight) {
  if (layer.operation == Operation::convolve)
    return convolved(layer, channel, pixel, patch, row, weight);
  if (layer.operation == Operation::enlarge) {
    const int y = pixel / layer.out.side, x = pixel % layer.out.side, by = layer.stencil.stride;
    return row[layer.in.col(channel, y / by * layer.in.side + x / by)];
  }
  double sum = 0, most = std::numeric_limits<double>::lowest();
  for_each_input(layer, only(channel), pixel, [&](Index, Index col) {
    sum += row[col];
    most = std::max<double>(most, row[col]);
  });
  return layer.operation == Operation::maximum ? most : sum / layer.in.pixels();
}

void forward(const std::vector<Layer>& layers, const float* weights, float* row) {
  const auto weight = [weights](Index cell) { return weights[cell]; };
  for (const Layer& layer : layers)
    for (int pixel = 0; pixel < layer.out.pixels(); ++pixel) {
      const Patch patch = patch_of(layer, pixel, row);
      for (int channel = 0; channel < layer.out.channels; ++channel)
        row[layer.out.col(channel, pixel)] =
            float(output_of(layer, channel, pixel, patch, row, weight));
    }
}

}  // namespace

Network::Network(Setup& setup, Architecture architecture, int usual_side)
    : table_(table_of(setup, architecture, usual_side)),
      layers_(table_.layers()),
      filter_(setup.noise(-largest_filter, largest_filter)),
      affine_(setup.noise()),
      image_(setup.noise()) {
  if (setup.tuned()) packing_.emplace(table_);
  const Index weights = packing_ ? packing_->weight_cells() : table_.parameters();
  const Index row = packing_ ? packing_->activation_cells() : table_.activation_cells();
  const Index scratch = packing_ ? 0 : table_.scratch_cells();
  const auto bytes = [=](double batch) { return 4 * (weights + batch * (row + scratch)); };
  const Index batch = setup.dimension("batch", "images", bytes);
  weights_ = setup.buffer<float>("weights", weights);
  activations_ = setup.buffer<float>("activations", {batch, row});
  if (!packing_) scratch_ = setup.buffer<float>("scratch", {batch, scratch});
  fill(setup);
  setup.result(activations_);
  setup.work({.flops = table_.flops() * batch, .bytes = 4 * (weights + 2.0 * batch * row)});
}

void Network::fill(Setup& setup) const {
  // An output that no block writes stays NaN, and fails the check.
  constexpr float unwritten = std::numeric_limits<float>::quiet_NaN();
  if (!packing_) {
    setup.fill(weights_, [this](Index i) { return weight(i); });
    setup.fill(activations_, [this, cells = table_.image().end()](Index i, Index col) {
      return col < cells ? image_(i % distinct_images, col) : unwritten;
    });
    return;
  }
  setup.fill_rows(weights_, [this](float* cells, Point first, Index count) {
    packing_->each_weight(
        {first.col, first.col + count},
        [&](Index cell, Index source) { cells[cell - first.col] = weight(source); },
        [&](Index cell, float value) { cells[cell - first.col] = value; });
  });
  setup.fill(activations_,
             [this, image = table_.image(), packed = packing_->image()](Index i, Index col) {
               if (col >= packed.end()) return unwritten;
               const Index channel = col % packed.channels, pixel = col / packed.channels;
               if (channel >= image.channels) return 0.0F;
               return image_(i % distinct_images, image.col(channel, pixel));
             });
}

float Network::affine(Index cell) const {
  const auto before = [&](const Layer& layer) { return layer.scales <= cell; };
  const Layer& layer = *(std::partition_point(layers_.begin(), layers_.end(), before) - 1);
  if (cell >= layer.biases) return 0.1F * affine_(cell);
  // He's scaling keeps activations near 1 from layer to layer; sums of shortcuts need less.
  const float gain = layer.shortcut.channels > 0 ? 0.15F : 1;
  return gain * std::sqrt(6.0F / layer.taps()) / largest_filter * (1 + 0.25F * affine_(cell));
}

/// Recomputes a seeded channel of every eighth pixel, which meets every block of im2col.
void Network::check_layers(Check& check, const std::vector<float>& row) const {
  struct Sample {
    const Layer* layer;
    int channel, pixel;
  };
  std::vector<Sample> samples;
  for (const Layer& layer : layers_) {
    const Index count = std::max(layer.out.pixels() / 8, 32);
    for (Index i = 0; i < count; ++i)
      samples.push_back({&layer, int(affine_.below(layer.out.channels, {layer.out.at, i})),
                         int(i * layer.out.pixels() / count)});
  }
  const std::vector<double> expected = check.tabulate(Index(samples.size()), [&](Index i) {
    const auto [layer, channel, pixel] = samples[i];
    return output_of(*layer, channel, pixel, patch_of(*layer, pixel, row.data()), row.data(),
                     [this](Index cell) { return weight(cell); });
  });
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto [layer, channel, pixel] = samples[i];
    check.expect(row[layer->out.col(channel, pixel)],
                 {expected[i], 2e-4 * (1 + std::abs(expected[i]))}, "an output of layer",
                 layer - layers_.data());
  }
}

void Network::check(Check& check) const {
  for (Index image = 0; image < std::min(distinct_images, activations_.rows()); ++image) {
    const std::vector<float> row = check.read(activations_, {only(image), activations_.box().cols});
    packing_ ? check_layers(check, packing_->unpacked(row.data())) : check_layers(check, row);
    check.rows(activations_, [&](Point first, const float* cells, Index count) {
      if (first.row % distinct_images != image) return;
      const auto same = [](float a, float b) { return Near{b, 1e-4}.admits(a); };
      const auto [cell, twin] = std::mismatch(cells, cells + count, &row[first.col], same);
      if (cell != cells + count) check.expect(*cell, {*twin}, "an activation of image", first.row);
    });
  }
}

void Network::plain(Arrays& arrays) const {
  // Made afresh, so that a fault in packing them cannot cancel out.
  std::vector<float> unpacked(packing_ ? table_.parameters() : 0);
  for (Index i = 0; i < std::ssize(unpacked); ++i) unpacked[i] = weight(i);
  for (Index image = 0; image < activations_.rows(); ++image) {
    float* row = &arrays[activations_](image, 0);
    if (packing_) {
      std::vector<float> plain_row = packing_->unpacked(row);
      forward(layers_, unpacked.data(), plain_row.data());
      packing_->pack(plain_row, row);
    } else {
      forward(layers_, arrays[weights_].cells, row);
    }
  }
}

}  // namespace pagefall::network
