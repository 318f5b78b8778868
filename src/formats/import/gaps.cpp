#include "formats/import/gaps.h"

#include "base/error.h"
#include "base/text.h"
#include "formats/import/limits.h"

namespace sonde::formats {

profile::FunctionId unnamed_function(Builder& builder, profile::ModuleId module) {
    const std::string_view name = base::file_name(builder.profile().modules[module].path);
    const profile::FunctionId function = builder.function(
        name.starts_with('[') ? std::string(name)
                              : fmt::format("[{}]", name.empty() ? "unknown" : name),
        module);
    builder.profile().functions[function].is_named = false;
    return function;
}

profile::StackId truncated_root(Builder& builder) {
    constexpr std::string_view name = "[truncated]";
    const profile::ModuleId module = builder.module(name);
    builder.profile().modules[module].kind = profile::ModuleKind::truncated;
    return builder.stack(profile::StackId::empty, builder.frame(name, name));
}

std::string too_deep() {
    return fmt::format("a stack is deeper than the limit of {} frames",
                       base::format_count(deepest_stack));
}

void SkippedLines::warn(const Lines& lines, Builder& builder) const {
    if (count_ == 0) return;
    const std::string others =
        count_ == 1 ? "" : fmt::format(", as are {} more", base::format_count(count_ - 1));
    builder.warn("skipped-lines", fmt::format("line {} of {} is no sample, and is left out{}.",
                                              first_, lines.name(), others));
}

void warn_of_negative_values(Builder& builder) {
    builder.warn("negative-values",
                 "there are negative values, as in a difference of profiles. Shares are of what is "
                 "left when they cancel.");
}

void warn_of_no_callers(Builder& builder) {
    builder.warn("no-callers",
                 "perf recorded no callers, so a function's total leaves out what it calls.",
                 "Record with `perf record --call-graph dwarf`, or with `sonde record`.");
}

}  // namespace sonde::formats
