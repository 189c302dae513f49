#include "pagefall/launch.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace pagefall {

std::string KernelType::name() const {
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(info->name(), nullptr, nullptr, nullptr), std::free);
  std::string text = plain ? plain.get() : info->name();
  text.resize(std::min(text.size(), text.find('<')));
  return text.substr(text.rfind(':') + 1);
}

std::vector<KernelType*>& kernel_types() {
  static std::vector<KernelType*> types;
  return types;
}

std::vector<const KernelType*>& detail::types_with_separate_views() {
  static std::vector<const KernelType*> types;
  return types;
}

bool KernelType::has_separate_views() const {
  return std::ranges::count(detail::types_with_separate_views(), this) > 0;
}

Launch::Launch(const KernelType& type, const void* kernel, std::size_t bytes, const Grid& grid)
    : type_(&type), kernel_(ceil_div(Index(bytes), sizeof(KernelBytes::value_type))), grid_(grid) {
  std::memcpy(kernel_.data(), kernel, bytes);
  if (grid.tile.count() < 1 || grid.threads.count() < 1 || grid.threads.count() > 1024)
    throw std::logic_error("kernel " + type.name() + " needs a tile, and 1 to 1024 threads");
}

bool Launch::equals(const Launch& other) const {
  return type_ == other.type_ &&
         std::memcmp(kernel_.data(), other.kernel_.data(), kernel_.size() * sizeof kernel_[0]) == 0;
}

void Launch::footprint(Touches& touches, const Box& blocks, Range steps) const {
  const Box cells = grid_.cells_of(blocks);
  if (!cells.empty()) type_->footprint(kernel_.data(), touches, cells, steps);
}

KernelBytes Launch::bound(const Box& blocks, std::span<const Window> windows, bool checked) const {
  KernelBytes kernel = kernel_;
  thread_local Touches touches;
  touches.clear();
  type_->footprint(kernel.data(), touches, grid_.cells_of(blocks), {0, steps_});
  const auto first = reinterpret_cast<std::uintptr_t>(kernel.data());
  for (const RawView* view : touches.views) {
    if (reinterpret_cast<std::uintptr_t>(view) - first >= kernel.size() * sizeof kernel[0])
      throw std::logic_error(type_->name() + "::footprint names a copy of a view");
    if (std::size_t(view->buffer) >= windows.size())
      throw std::logic_error("kernel " + type_->name() + " has a view of no buffer");
    const_cast<RawView*>(view)->bind(windows[view->buffer], checked);
  }
  for (const Touch& touch : touches.list) {
    if (!windows[touch.buffer].box.holds(touch.bounds()))
      throw std::logic_error("kernel " + type_->name() + " touches cells of buffer " +
                             std::to_string(touch.buffer) + " that its GPU does not hold");
  }
  return kernel;
}

}  // namespace pagefall
