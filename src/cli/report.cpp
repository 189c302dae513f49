#include "cli/job_command.hpp"
#include "cli/python.hpp"
#include "support/text.hpp"

namespace pagefall::cli {
namespace {

int write_report(const Arguments& arguments) {
  Arguments handed = arguments;
  handed.flags["caveats"] = joined(tell_of_changed_inputs(arguments.words), "\n");
  hand_over_to_python("report", handed);
}

const Register report_command({
    .name = "report",
    .summary = "Write findings, figures and tables as one web page",
    .examples = {"pagefall report gemm.h5 -o report",
                 "pagefall report measured.h5 predicted.h5 --workload gemm,mvt -o report",
                 "pagefall report gemm.h5 --width column --titles off -o paper"},
    .positionals = {{.name = "FILE",
                     .help = "Results files, a sweep's folder, or a recording",
                     .many = true}},
    .flags = {{.name = "workload", .value_name = "NAMES", .help = "Only these workloads"},
              {.name = "max-figures",
               .value_name = "N",
               .help = "Draw at most so many figures (80)"},
              {.name = "width",
               .value_name = "WIDTH",
               .help = "Of figures and tables: column, page, or such as 8.5cm (screen)"},
              {.name = "titles",
               .value_name = "on|off",
               .help = "off leaves the figures' titles to your captions"}},
    .output = "DIR",
    .output_required = true,
    .force = true,
    .run = write_report,
});

}  // namespace
}  // namespace pagefall::cli
