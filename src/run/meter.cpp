#include "run/meter.hpp"

#include "run/utility_kernels.hpp"

namespace pagefall {

Meter::Meter(Device& device, int gpus, bool drains)
    : device_(device), gpus_(gpus), drains_(drains) {
  device_.enter(phase_);
  entered_seconds_ = device_.now_seconds();
}

void Meter::enter(Phase phase) {
  if (captures_) phase_ = phase;
  if (phase == phase_) return;
  const bool within_clock = is_timed(phase_) && is_timed(phase);
  if (within_clock && drains_) device_.finish();
  book_time();
  device_.enter(phase_ = phase);
  // Within the clock no time may fall between phases. Outside it, flushing counters is not timed.
  if (!within_clock) entered_seconds_ = device_.now_seconds();
  if (phase == Phase::load) clock_start_seconds_ = entered_seconds_;
}

double Meter::leave_out(const std::function<void()>& work) {
  book_time();
  work();
  const double began = std::exchange(entered_seconds_, device_.now_seconds());
  return entered_seconds_ - began;
}

void Meter::book_time() {
  const double now = device_.now_seconds();
  if (phase_ == Phase::host) timeline_.add_host_step(entered_seconds_, now);
  seconds(phase_) += now - std::exchange(entered_seconds_, now);
}

void Meter::add_span(Phase phase, std::vector<Mark> from, std::vector<Mark> to) {
  spans_.push_back({phase, std::move(from), std::move(to)});
}

CounterRow& Meter::row(Phase phase, int gpu, int buffer) {
  return rows_.try_emplace({phase, gpu, buffer}, CounterRow{phase, gpu, buffer}).first->second;
}

void Meter::count(Counter counter, int gpu, int buffer, Index amount) {
  row(phase_, gpu, buffer)[counter] += amount;
}

void Meter::copy(Queue queue, const Window& to, const Window& from, const Box& box, int buffer,
                 Counter direction, Repeat repeat) {
  const Index bytes = box.count() * repeat.count * to.cell_bytes;
  const auto kind =
      direction == Counter::htod_bytes ? ActivityKind::copy_in : ActivityKind::copy_out;
  show(queue, {.kind = kind, .buffer = buffer, .bytes = bytes}, [&] {
    if (repeat.count == 1) return device_.copy(queue, to, from, box);
    copy_repeats_by_kernel(device_, queue, to, from, box, repeat);
  });
  count_copy(direction, queue.gpu, buffer, bytes);
}

void Meter::prefetch(Queue queue, void* memory, Index bytes, int buffer, int gpu_or_host) {
  show(queue, {.kind = ActivityKind::prefetch, .buffer = buffer, .bytes = bytes},
       [&] { device_.prefetch(queue, memory, bytes, gpu_or_host); });
}

void Meter::count_copy(Counter direction, int gpu, int buffer, Index bytes) {
  count(direction, gpu, buffer, bytes);
  count(Counter::copied_bytes, gpu, buffer, bytes);
}

void Meter::add_row(const CounterRow& counted) {
  CounterRow& sum = row(counted.phase, counted.gpu, counted.buffer);
  for (std::size_t i = 0; i < sum.values.size(); ++i) sum.values.at(i) += counted.values.at(i);
}

void Meter::add_replay(const Meter& captured, std::span<const int> first_stamps) {
  for (const auto& entry : captured.rows_) add_row(entry.second);
  if (!captured.stamps_) {
    exchanges_unknown_ = exchanges_unknown_ || !captured.spans_.empty();
    kernels_unknown_ = true;
    return;
  }
  timeline_.add_replay(captured.timeline_, first_stamps);
  const auto renumber = [&](Mark& mark) { mark.stamp += first_stamps[mark.gpu]; };
  for (Span span : captured.spans_) {
    std::ranges::for_each(span.from, renumber);
    std::ranges::for_each(span.to, renumber);
    spans_.push_back(std::move(span));
  }
  for (auto [from, to] : captured.kernels_) {
    renumber(from);
    renumber(to);
    add_kernels(from, to);
  }
}

Repetition Meter::conclude(const Observations& seen) {
  book_time();
  Repetition repetition{.kernel_seconds = std::vector<double>(gpus_),
                        .dropped_records = seen.dropped_records};
  for (const auto& [from, to] : kernels_)
    repetition.kernel_seconds[from.gpu] += seen.seconds_at(to) - seen.seconds_at(from);

  double& rest = seconds(Phase::kernels);
  rest += std::exchange(seconds(Phase::load), 0) + std::exchange(seconds(Phase::exchange), 0);
  repetition.seconds = rest + seconds(Phase::host);
  double reached = clock_start_seconds_;
  for (const Span& span : spans_) {
    for (const Mark mark : span.from) reached = std::max(reached, seen.seconds_at(mark));
    const double start = reached;
    for (const Mark mark : span.to) reached = std::max(reached, seen.seconds_at(mark));
    const double taken = std::min(reached - start, rest);  // The two clocks can differ by a little.
    seconds(span.phase) += taken;
    rest -= taken;
  }
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  if (exchanges_unknown_) rest += std::exchange(seconds(Phase::exchange), unknown);
  if (kernels_unknown_) repetition.kernel_seconds.assign(gpus_, unknown);
  repetition.phase_seconds.push_back(seconds_);

  for (const CounterRow& observed : seen.counters) add_row(observed);
  for (const auto& entry : rows_) repetition.counters.push_back(entry.second);
  return repetition;
}

}  // namespace pagefall
