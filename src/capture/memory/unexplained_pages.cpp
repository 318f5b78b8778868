#include "capture/memory/unexplained_pages.h"

#include "base/text.h"
#include "capture/memory/survey.h"

namespace sonde::capture {

void UnexplainedPages::reconcile(Process& process, PageLedger& ledger, profile::Time now) {
    const pid_t tid = live_thread(process.pid());
    std::vector<MapEntry> maps = read_maps(tid);
    const std::vector<LoadedModule> modules = find_loaded_modules(tid, maps, catalog_);
    std::erase_if(maps, [&](const MapEntry& entry) {
        const LoadedModule* module = module_at(modules, entry.start);
        return is_session_mapping(entry) || (module != nullptr && module->module->is_agent) ||
               entry.start >> 47 != 0;
    });
    ledger.reconcile(maps, now, [&](const MapEntry& entry) {
        const LoadedModule* module = module_at(modules, entry.start);
        std::string name(
            base::file_name(module != nullptr ? module->module->row.path : entry.path));
        if (name.empty()) name = "[anonymous]";
        const auto [site, is_new] = sites_.try_emplace(name);
        if (is_new) site->second = ledger.add_site(add_site(process, name));
        return site->second;
    });
}

profile::SiteId UnexplainedPages::add_site(Process& process, const std::string& name) {
    profile::StackId stack = profile::StackId::empty;
    for (const std::string& label : {std::string("[no call seen]"), name}) {
        stack = journal_.stack(stack, journal_.frame({&catalog_.label(label)}));
    }
    return journal_.add_site({processes_.thread_id(process, process.pid()), stack,
                              profile::size_class(0), profile::Pool::pages});
}

}  // namespace sonde::capture
