#include "capture/journal.h"

#include <algorithm>

namespace sonde::capture {

profile::ModuleId Journal::module_id(Module& module) {
    if (!module.id) {
        module.id = profile::ModuleId{module_count_++};
        batch_.modules.push_back(module.row);
    }
    return *module.id;
}

profile::FrameId Journal::frame(Place place) {
    const auto [entry, is_new] = place.module->frames.try_emplace(place.offset);
    if (is_new) entry->second = unshared_frame(place);
    return entry->second;
}

profile::FrameId Journal::unshared_frame(Place place, std::string_view symbol) {
    Module& module = *place.module;
    const profile::FrameId id{frame_count_++};
    batch_.frames.push_back({module_id(module), place.offset});
    const bool is_kernel_code = module.row.kind == profile::ModuleKind::kernel && place.offset != 0;
    if (module.file || is_kernel_code || !module.jit_map.empty()) {
        work_.frames.push_back({id, &module, place.offset, symbol});
    }
    return id;
}

profile::StackId Journal::stack(profile::StackId caller, profile::FrameId frame) {
    const uint64_t key = uint64_t{base::index(caller)} << 32 | base::index(frame);
    const auto next = static_cast<profile::StackId>(stacks_.size() + 1);
    const auto [entry, is_new] = stacks_.try_emplace(key, next);
    if (is_new) batch_.stacks.push_back({caller, frame});
    return entry->second;
}

profile::MetricId Journal::metric(std::string_view name, std::string_view unit) {
    const auto index = std::ranges::find(metrics_, name) - metrics_.begin();
    if (index == std::ssize(metrics_)) {
        metrics_.emplace_back(name);
        batch_.metrics.push_back({std::string(name), std::string(unit)});
    }
    return static_cast<profile::MetricId>(index);
}

profile::SiteId Journal::add_site(const profile::HeapSite& site) {
    batch_.heap_sites.push_back(site);
    return take_id<profile::SiteId>(site_count_, "allocation sites");
}

void Journal::expect_code(Module& module) {
    module_id(module);
    if (module.file) work_.modules.push_back(&module);
}

void Journal::want_spans(Place place, uint32_t size) {
    module_id(*place.module);
    if (place.module->functions) work_.code.push_back({place.module, place.offset, size});
}

void Journal::copy_new_costs() {
    if (heat_ != Heat::from_stacks) return;
    size_t table = 0;
    for_each_cost_table(
        [&](auto& copies, const auto& rows) {
            const size_t copied = std::exchange(copied_.at(table++), rows.size());
            if (copied < rows.size())
                copies.insert(copies.end(), rows.begin() + copied, rows.end());
        },
        work_.costs, batch_);
}

store::Batch Journal::take_batch() {
    copy_new_costs();
    copied_ = {};
    return std::exchange(batch_, {});
}

NamingWork Journal::take_unnamed() {
    copy_new_costs();
    return std::exchange(work_, {});
}

}  // namespace sonde::capture
