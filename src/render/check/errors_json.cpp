#include "render/check/errors_json.h"

#include "analysis/errors.h"
#include "render/json_parts.h"
#include "render/text.h"

namespace sonde::render {
namespace {

std::string whole_stack_json(const profile::Profile& profile, profile::StackId stack) {
    return stack_json(profile, analysis::whole_stack(profile, stack));
}

std::string distinct_error_json(const profile::Profile& profile,
                                const analysis::DistinctError& error) {
    const profile::Error& first = error.first();
    const profile::Thread& thread = profile.threads[first.thread];
    const std::string related = joined(first.related, [&](const profile::Error::Related& each) {
        return fmt::format(R"({{"text": {}, "stack": {}}})", json_string(each.text),
                           whole_stack_json(profile, each.stack));
    });
    return fmt::format(
        R"({{"kind": {}, "size": {}, "count": {}, "text": {}, "address": "{:#x}", "pid": {}, )"
        R"("tid": {}, "time": {}, "stack": {}, "related": [{}]}})",
        json_string(first.kind), first.size, error.count, json_string(first.text), first.address,
        profile.processes[thread.process].pid, thread.tid, first.time,
        whole_stack_json(profile, first.stack), related);
}

std::string check_json(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    const analysis::CheckSums sums = analysis::check_sums(selection);
    const auto use_json = [](const profile::SuppressionUse& use) {
        return fmt::format(
            R"({{"name": {}, "file": {}, "line": {}, "count": {}, "bytes": {}, "blocks": {}}})",
            json_string(use.name), json_string(use.file), use.line, use.count, use.bytes,
            use.blocks);
    };
    const auto descriptor_json = [&](const profile::UnclosedDescriptor* row) {
        return fmt::format(R"({{"pid": {}, "number": {}, "name": {}, "stack": {}}})",
                           profile.processes[row->process].pid, row->number, json_string(row->name),
                           whole_stack_json(profile, row->stack));
    };
    std::string keys = fmt::format("{{\n    \"definedness\": {}", profile.run.checks_definedness);
    using Figure = std::pair<std::string_view, uint64_t>;
    for (const auto& [name, value] :
         {Figure("allocations", sums.allocations), Figure("frees", sums.frees),
          Figure("allocated", sums.allocated_bytes), Figure("in_use_bytes", sums.live_bytes),
          Figure("in_use_blocks", sums.live_blocks),
          Figure("suppressed_errors", sums.suppressed_errors),
          Figure("suppressed_bytes", sums.suppressed_bytes),
          Figure("unlisted_errors", sums.unlisted_errors)}) {
        keys += json_key(name, std::to_string(value), 2);
    }
    const auto descriptors = analysis::unclosed_descriptors(selection);
    return keys + json_key("suppressions", json_array(sums.suppressions, use_json, 2), 2) +
           json_key("descriptors",
                    profile.run.tracks_descriptors ? json_array(descriptors, descriptor_json, 2)
                                                   : "null",
                    2) +
           "\n  }";
}

}  // namespace

std::string error_keys(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    const std::string errors = json_array(analysis::distinct_errors(selection), [&](auto& error) {
        return distinct_error_json(profile, error);
    });
    return json_key("errors", errors) +
           (profile.run.is_checked ? json_key("check", check_json(selection)) : "");
}

}  // namespace sonde::render
