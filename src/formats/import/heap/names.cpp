#include "formats/import/heap/names.h"

#include "base/text.h"
#include "symbols/symbol_table.h"

namespace sonde::formats {

std::string_view as_sonde_names_it(std::string_view name) {
    if (name.find_first_of(" (") == name.npos) return symbols::source_name(name);
    return name.ends_with(']') ? name.substr(0, name.find(" [clone .")) : name;
}

void describe_heap_process(profile::Profile& profile) {
    profile.run.tracks_heap = true;
    profile::Process& process = profile.processes.front();
    process.heap_seen = true;
    process.command = profile.run.command;
    if (!process.command.empty()) process.name = base::file_name(process.command.front());
    profile.threads.front().name = process.name;
}

}  // namespace sonde::formats
