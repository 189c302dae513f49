// The pager's requests: advice, prefetches and faults. residency.cpp carries them out.
#include "model/pager.hpp"

#include <cmath>

#include "model/assumptions.hpp"
#include "pagefall/errors.hpp"
#include "pagefall/noise.hpp"

namespace pagefall::model {
namespace {

/// Shares of `gpu_fault_seconds`, which is one batch with one run. They are fitted to times in
/// benchmarks/published: a batch and a run to the sweeps together; a single page to the page walk
/// under ReadMostly and the V100's first pass under PreferredLocation; a prefetched block to the
/// V100's prefetched reader.
constexpr double cost_of_batch = 0.75, cost_of_run = 0.25, cost_of_single_page = 1.0 / 16;
constexpr double cost_of_prefetched_block = 0.5;
constexpr Index effort_per_migration = 30;

Range blocks_under(const Area& area, Range bytes) {
  if (bytes.empty()) return {};
  return Range{bytes.begin / block_bytes, ceil_div(bytes.end, block_bytes)} &
         Range{0, area.blocks()};
}

Regions regions_under(Range bytes, Index block) {
  const Range inside = bytes.shifted(-block * block_bytes) & Range{0, block_bytes};
  return regions_between(inside.begin / region_bytes, (inside.end - 1) / region_bytes);
}

}  // namespace

Pager::Pager(const Machine& machine, int gpus)
    : tally(gpus),
      machine_(machine),
      page_bytes_(Index(machine.host_page_bytes)),
      memories_(gpus, {.room = Index(machine.memory_bytes) / block_bytes * regions_per_block}) {}

Area& Pager::allocate(Index bytes, int buffer, Memory memory) {
  const Rules system = machine_.access_counters ? Rules::ats : Rules::hmm;
  Area& area = areas_.emplace_back(round_up(std::max<Index>(bytes, 1), page_bytes_), buffer, gpus(),
                                   memory == Memory::system ? system : Rules::managed);
  if (area.rules() == Rules::ats)  // GPUs use the host's page tables.
    for (int gpu = 0; gpu < gpus(); ++gpu) set_accessed_by(area, {0, bytes}, gpu);
  allocated_blocks_ += area.blocks();
  return area;
}

void Pager::release(Area& area) {
  for (Index block = 0; block < area.blocks(); ++block)
    for (int gpu = 0; gpu < gpus(); ++gpu)
      if (Hold& hold = area.hold(block, gpu); hold.resident != 0) memories_[gpu].remove(hold);
  allocated_blocks_ -= area.blocks();
  const auto in_area = [&](const Noted& noted) { return noted.area == &area; };
  std::erase_if(pinned_, in_area);
  std::erase_if(revoked_, in_area);
  areas_.remove_if([&](const Area& other) { return &other == &area; });
}

void Pager::set_room(int gpu, Index blocks) {
  memories_[gpu].room = blocks * regions_per_block;
  while (memories_[gpu].used > memories_[gpu].room) evict_oldest(gpu, gpu);
}

Index Pager::turnover() const {
  Index blocks = 0;
  for (int gpu = 0; gpu < gpus(); ++gpu) blocks += std::min(room(gpu), allocated_blocks_);
  return std::max<Index>(blocks, 1);
}

void Pager::set_read_mostly(Area& area, Range bytes) {
  if (area.rules() != Rules::managed) return;  // System memory is never duplicated.
  const Range blocks = blocks_under(area, bytes);
  for (Index block = blocks.begin; block < blocks.end; ++block) {
    area.advice[block].read_mostly = true;
    for (int processor = host; processor < gpus(); ++processor) {
      Hold& hold = area.hold(block, processor);
      hold.readable &= hold.resident;
      hold.writable &= hold.resident;
    }
    area.review(block);
  }
}

void Pager::set_preferred_location(Area& area, Range bytes, int processor) {
  const Range blocks = blocks_under(area, bytes);
  for (Index block = blocks.begin; block < blocks.end; ++block) {
    area.advice[block].preferred = processor;
    Hold& hold = area.hold(block, processor);
    hold.readable &= hold.resident;
    hold.writable &= hold.resident;
    area.review(block);
  }
}

void Pager::set_accessed_by(Area& area, Range bytes, int processor) {
  const Range blocks = blocks_under(area, bytes);
  for (Index block = blocks.begin; block < blocks.end; ++block) {
    area.hold(block, processor).accessed_by = true;
    map_accessed_by({area, block});
    area.review(block);
  }
}

void Pager::prefetch(Area& area, Range bytes, int processor) {
  const Range blocks = blocks_under(area, bytes);
  const Cause cause{Counter::prefetched_bytes, processor};
  // The second pass moves whatever the first has evicted again [uvm_migrate, do_two_passes].
  const int passes = blocks.size() > 1 && area.rules() == Rules::managed ? 2 : 1;
  for (int pass = 0; pass < passes; ++pass) {
    for (Index block = blocks.begin; block < blocks.end; ++block) {
      const Site site{area, block};
      const Regions regions = regions_under(bytes, block) & site.existing();
      effort += effort_per_migration;
      if ((regions & ~site[processor].resident) != 0)
        charge_service(processor, cost_of_prefetched_block * machine_.gpu_fault_seconds);
      if (site.advice().read_mostly) {
        duplicate(site, regions, processor, cause);
      } else {
        move(site, regions, processor, cause);
        map(site, regions, processor);
      }
      area.review(block);
    }
  }
}

void Pager::discard(Area& area, Range bytes) {
  const Range blocks = blocks_under(area, bytes);
  for (Index block = blocks.begin; block < blocks.end; ++block) {
    for (int processor = host; processor < gpus(); ++processor) {
      Hold& hold = area.hold(block, processor);
      drop({area, block}, hold.resident, processor);
      hold.readable = hold.writable = 0;
    }
    area.review(block);
  }
}

void Pager::access(Area& area, Index block, int processor, Area::Wanted wanted, Arrival arrival) {
  const Site site{area, block};
  const Regions written = wanted.written & ~site[processor].writable;
  const Regions missing = wanted.lacking(site[processor]);
  if (missing == 0) return;

  ++served_;
  effort += effort_per_migration;
  const double seconds_before = tally.load(processor, Load::paging_seconds);
  if (processor != host && seconds_before > most_seconds_) throw Unsupported(gave_up_reason);
  if (site.advice().read_mostly) {
    serve_read_mostly(site, processor, missing, written, arrival);
  } else {
    serve(site, processor, missing, arrival);
  }
  area.review(block);
  if (processor == host) return;
  const double seconds = tally.load(processor, Load::paging_seconds) - seconds_before;
  tally.count(processor, area.buffer(), Counter::fault_ns) += seconds * 1e9;
}

Fetch Pager::fetch_for(Site site, Regions missing, Regions present, Arrival arrival) {
  constexpr std::size_t few_answers = 16, many_answers = 8192;
  answers_.resize(served_ < Index(many_answers) ? few_answers : many_answers);
  const Question question{missing, present, site.existing(), arrival.regions, arrival.spread};
  const std::uint64_t hash = mix((std::uint64_t{missing} << 32 | present) + arrival.regions);
  auto& [asked, answer] = answers_[hash & (answers_.size() - 1)];
  if (std::exchange(asked, question) != question) answer = std::apply(plan_fetch, question);
  Fetch fetch = answer;
  // The tree starts from one page there, and takes a batch for each doubling up to a region.
  if (site.area.rules() == Rules::ats && present == 0 && fetch.batches > 1)
    fetch.batches += std::ilogb(double(region_bytes) / double(page_bytes_));
  return fetch;
}

/// The prefetcher only makes read-only copies here, even of pages that were writable. So each page
/// that is written faults itself, and again after any later fault nearby
/// [uvm_va_block_make_resident_read_duplicate].
void Pager::serve_read_mostly(Site site, int processor, Regions missing, Regions written,
                              Arrival arrival) {
  Fetch fetch = fetch_for(site, missing, site[processor].resident, arrival);
  const double pages = pages_in(site.area.bytes_of(site.block, written)) * arrival.written_density;
  const Cause cause{Counter::faulted_bytes, processor, fetch.faulted | written};
  fetch.faulted &= ~written;
  count_faults(site, processor, fetch, pages, arrival);
  report_faults(site, cause.faulted, processor);
  duplicate(site, fetch.regions, processor, cause);
  site[processor].writable &= ~fetch.regions;
  if (written == 0) return;
  move(site, written, processor, cause);
  map(site, written, processor);
  // These pages took several batches, each of which revoked the last one's.
  if (processor != host && pages > faults_per_batch) revoked_.push_back({&site.area, site.block});
}

/// [block_select_processor_residency]
void Pager::serve(Site site, int processor, Regions missing, Arrival arrival) {
  const std::optional<int> preferred = site.advice().preferred;
  const int to = preferred && reaches(processor, *preferred) ? *preferred : processor;
  const bool maps_in_place = site[processor].accessed_by && preferred != processor;
  Regions stays = maps_in_place ? reachable(site, processor) : 0;
  if (to != processor) stays |= site[processor].resident;
  const Regions pinned =
      processor != host && !preferred ? pinned_on_peers(site, processor, missing & ~stays) : 0;
  stays |= pinned;

  // The prefetcher leaves out what the host has mapped, so a GPU faults on each such page.
  const Regions mapped_on_host = to == host && processor != host ? site[host].readable : 0;
  const Regions page_by_page = missing & mapped_on_host;
  Fetch fetch = fetch_for(site, missing & ~page_by_page & ~pinned, site[to].resident, arrival);
  if (preferred == to && !populated(site)) fetch = {site.existing(), missing & -missing, 1, 1};
  fetch.regions = (fetch.regions & ~mapped_on_host) | page_by_page;
  if (const Regions alone = missing & pinned; alone != 0) {  // Nor does it widen what thrashes.
    const int batches = int(ceil_div(count_of(alone), arrival.regions));
    fetch = {fetch.regions | alone, fetch.faulted | alone, fetch.batches + batches,
             fetch.runs + batches};
  }
  count_faults(site, processor, fetch, pages_in(site.area.bytes_of(site.block, page_by_page)),
               arrival);
  fetch.faulted |= page_by_page;
  report_faults(site, fetch.faulted, processor);
  move(site, fetch.regions & ~stays, to, {Counter::faulted_bytes, processor, fetch.faulted});
  map(site, fetch.regions, processor);
}

/// `single_pages` fault one by one, beside the regions of the fetch.
void Pager::count_faults(Site site, int processor, const Fetch& fetch, double single_pages,
                         Arrival arrival) {
  const double regions = count_of(fetch.faulted), faults = regions + single_pages;
  const int buffer = site.area.buffer();
  double seconds = faults * machine_.cpu_fault_seconds;
  if (processor == host) {
    tally.count(host, buffer, Counter::cpu_faults) += faults;
  } else {
    // A batch spans blocks, but holds only so many pages [service_fault_batch].
    const double pages = regions * arrival.density * pages_in(region_bytes);
    const double batches = std::max(
        {double(fetch.batches) / arrival.blocks, (pages + single_pages) / faults_per_batch});
    tally.count(processor, buffer, Counter::gpu_faults) += faults;
    tally.count(processor, buffer, Counter::gpu_fault_records) += faults;
    tally.count(processor, buffer, Counter::gpu_fault_batches) += batches;
    seconds = machine_.gpu_fault_seconds * (batches * cost_of_batch + fetch.runs * cost_of_run +
                                            single_pages * cost_of_single_page);
    if (gpus() > 1 && waits_for_lock(site, processor)) seconds *= 2;
  }
  charge_service(processor, seconds);
}

void Pager::charge_service(int processor, double seconds) {
  tally.load(processor, Load::paging_seconds) += seconds;
  tally.load(processor, Load::service_seconds) += seconds;
}

void Pager::report_faults(Site site, Regions faulted, int processor) const {
  if (!listener) return;
  const TraceKind kind = processor == host ? TraceKind::cpu_fault : TraceKind::gpu_fault;
  for (Regions left = faulted; left != 0; left &= left - 1) report(site, left, kind, processor, 0);
}

}  // namespace pagefall::model
