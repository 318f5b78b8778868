// Charges the mappings that no call was seen to make to a frame named after their file.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>

#include "capture/heap/page_ledger.h"
#include "capture/processes.h"

namespace sonde::capture {

class UnexplainedPages {
public:
    UnexplainedPages(Journal& journal, ModuleCatalog& catalog, ProcessTable& processes)
        : journal_(journal), catalog_(catalog), processes_(processes) {}

    // Makes a process's ledger agree with the kernel's list, less what is Sonde's own.
    void reconcile(Process& process, PageLedger& ledger, profile::Time now);

private:
    profile::SiteId add_site(Process& process, const std::string& name);

    Journal& journal_;
    ModuleCatalog& catalog_;
    ProcessTable& processes_;
    absl::flat_hash_map<std::string, uint32_t> sites_;
};

}  // namespace sonde::capture
