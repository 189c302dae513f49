#include "network/packing.hpp"

#include <bit>
#include <stdexcept>

namespace pagefall::network {
namespace {

/// At least a pack of four.
int with_zeros(int channels) {
  return channels < group_channels ? std::max(4, int(std::bit_ceil(unsigned(channels))))
                                   : int(round_up(channels, group_channels));
}

}  // namespace

Packing::Packing(const Table& table) : plain_(table.layers()), packed_(plain_) {
  store(table.image());
  for (Layer& layer : packed_) {
    store(layer.out);
    layer.in = find(layer.in);
    layer.out = find(layer.out);
    if (layer.shortcut.channels > 0) layer.shortcut = find(layer.shortcut);
    layer.filters = layer.scales = layer.biases = weight_cells_;
    if (layer.operation == Operation::convolve) weight_cells_ = Panels(layer).end();
  }
}

void Packing::store(Tensor plain) {
  const Index at = tensors_.empty() ? 0 : activation_cells();
  tensors_.push_back({plain, {{at, with_zeros(plain.channels), plain.side}}});
}

Tensor Packing::find(Tensor plain) const {
  const Stored& first =
      *std::ranges::find(tensors_, plain.at, [](const Stored& one) { return one.plain.at; });
  if (first.plain.channels != plain.channels && first.plain.channels % group_channels != 0)
    throw std::logic_error("a joined tensor must begin with whole groups of channels");
  return {first.packed.at, with_zeros(plain.channels), plain.side};
}

std::vector<float> Packing::unpacked(const float* row) const {
  std::vector<float> cells(tensors_.back().plain.end());
  for (const auto& [plain, packed] : tensors_)
    for (int channel = 0; channel < plain.channels; ++channel)
      for (int pixel = 0; pixel < plain.pixels(); ++pixel)
        cells[plain.col(channel, pixel)] = row[packed.col(channel, pixel)];
  return cells;
}

void Packing::pack(const std::vector<float>& cells, float* row) const {
  for (const auto& [plain, packed] : tensors_)
    for (int channel = 0; channel < packed.channels; ++channel)
      for (int pixel = 0; pixel < plain.pixels(); ++pixel)
        row[packed.col(channel, pixel)] =
            channel < plain.channels ? cells[plain.col(channel, pixel)] : 0;
}

Packing::PanelRow Packing::row_at(Index cell) const {
  const auto packed = std::ranges::upper_bound(packed_, cell, {}, &Layer::filters) - 1;
  const Layer& plain = plain_[packed - packed_.begin()];
  const Panels panels(*packed);
  const Index rows_before = (cell - panels.at) / group_channels;
  const Index channel = rows_before / panels.rows * group_channels;
  const Index count = plain.out.channels - channel;
  const int row = int(rows_before % panels.rows);
  if (row == Panels::scales) return {plain.normalises ? count : 0, plain.scales + channel, 1, 1};
  if (row == Panels::biases) return {count, plain.biases + channel};
  const Tap tap(*packed, row - Panels::first_tap);
  if (tap.channel >= plain.in.channels) return {};
  const int size = plain.stencil.size, within = (tap.channel * size + tap.y) * size + tap.x;
  return {count, plain.filters + channel * plain.taps() + within, plain.taps()};
}

}  // namespace pagefall::network
