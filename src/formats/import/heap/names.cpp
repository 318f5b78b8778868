#include "formats/import/heap/names.h"

#include <algorithm>

#include "base/text.h"
#include "symbols/symbol_table.h"

namespace sonde::formats {

std::string_view as_sonde_names_it(std::string_view name) {
    if (name.find_first_of(" (") == name.npos) return symbols::source_name(name);
    return name.ends_with(']') ? name.substr(0, name.find(" [clone .")) : name;
}

std::vector<std::string> split_command(std::string_view text) {
    std::vector<std::string> words;
    while (!text.empty()) {
        const std::string_view word = text.substr(0, text.find(' '));
        if (!word.empty()) words.emplace_back(word);
        text.remove_prefix(std::min(word.size() + 1, text.size()));
    }
    return words;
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
