// pagefall advise: the cliff and the best policies, from the paging model. It never starts MPI.
#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "advice/advice.hpp"
#include "cli/command.hpp"
#include "cli/watchdog.hpp"
#include "model/machine.hpp"
#include "pagefall/errors.hpp"
#include "run/baseline.hpp"
#include "run/context.hpp"
#include "run/recorded_run.hpp"
#include "support/quantities.hpp"

namespace pagefall::cli {
namespace {

/// Takes the ratios out of the cases, which must then be one.
std::pair<Case, std::vector<double>> question_in(const Arguments& arguments) {
  std::vector<Setting> settings = arguments.settings;
  settings.push_back({"device", "predict", ""});
  std::vector<Case> cases = expand_cases(settings, baseline_reader());
  std::vector<double> ratios;
  for (Case& request : cases) {
    if (request.hardware.device == DeviceKind::automatic)
      request.hardware.device = DeviceKind::predict;
    if (request.hardware.device != DeviceKind::predict)
      throw BadInput("--device: advise uses none, only the paging model");
    if (request.memory.ratio) ratios.push_back(*request.memory.ratio);
    request.memory.ratio.reset();
    if (request != cases.front())
      throw BadInput("advise takes one case at a time; only --ratio may be a list");
  }
  const Case& request = cases.front();
  if (request.memory.policy == "auto")
    throw BadInput("--policy: advise needs a policy to compare with, such as um, not auto");
  require_recording(request);
  std::ranges::sort(ratios);
  ratios.erase(std::unique(ratios.begin(), ratios.end()), ratios.end());
  return {request, ratios.empty() ? std::vector<double>{0, 0.5, 1, 1.5, 2, 2.5} : ratios};
}

double highest_ratio_in(const Arguments& arguments) {
  try {
    return parse_ratio(arguments.value("up-to").value_or("10"));
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("--up-to: {}", error.what()));
  }
}

int give_advice(const Arguments& arguments) {
  const auto [request, ratios] = question_in(arguments);
  const auto print = [&](const Report& report) {
    fmt::print("{}", arguments.format == Format::json  ? report_json(report)
                     : arguments.format == Format::csv ? report_csv(report)
                                                       : report_text(report));
  };
  const std::optional<double> limit_seconds = request.method.timeout_seconds;
  std::mutex mutex;
  std::optional<Report> so_far = Report{.base = new_record(request, DeviceKind::predict)};
  so_far->base.machine = load_machine(machine_of(request)).name;
  Watchdog watchdog([&](const char* signal) {
    mutex.lock();  // The process ends after this.
    if (!so_far) return;
    const std::string why = signal != nullptr
                                ? fmt::format("stopped by {}", signal)
                                : fmt::format("not done after {:g} s", limit_seconds.value_or(0));
    so_far->notes["unfinished"] = why + "; this is the best found so far";
    print(*so_far);
    fmt::print(stderr, "pagefall: advise: {}\n", why);
  });
  watchdog.expire_in(limit_seconds);
  const Report report =
      advise(request, ratios, highest_ratio_in(arguments), [&](const Report& now) {
        const std::scoped_lock lock(mutex);
        so_far = now;
      });
  const std::scoped_lock lock(mutex);
  watchdog.expire_in(std::nullopt);
  so_far.reset();
  print(report);
  return 0;
}

const Register advise_command(
    {.name = "advise",
     .summary = "Predict the cliff, the buffer behind it, and the best policy per ratio",
     .examples = {"pagefall advise gemm --size 4.4GB", "pagefall advise app.h5 --ratio 0:2:0.5",
                  "pagefall advise mvt --size 20GiB --machine a100 --ratio 0.25,1 --format json"},
     .positionals = {{.name = "WORKLOAD", .help = "See `pagefall list`; or a recording"}},
     .flags = {{"up-to", "RATIO", "Look for the cliff up to this ratio (10)"}},
     .case_keys = true,
     .format = true,
     .run = give_advice});

}  // namespace
}  // namespace pagefall::cli
