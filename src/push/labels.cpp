#include "push/labels.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "render/text.h"

namespace sonde::push {
namespace {

constexpr size_t longest_key = 1024;
constexpr size_t longest_value = 2048;
constexpr size_t most_labels = 24;  // Of Pyroscope's 30, the rest are for Sonde's own.

void check_label(const std::string& key, const std::string& value) {
    const auto is_of_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (key.empty() || key.size() > longest_key || (key[0] >= '0' && key[0] <= '9') ||
        !std::ranges::all_of(key, is_of_word)) {
        base::fail("--label {}: a key has letters, digits and _, and starts with no digit", key);
    }
    if (key.starts_with("__") || key == piece_label) {
        base::fail("--label {}: that key is reserved", key);
    }
    if (value.size() > longest_value || render::printable(value) != value) {
        base::fail("--label {}: a value is at most {} bytes of UTF-8 text", key, longest_value);
    }
    if (key == service_label && value.empty()) base::fail("--label {} cannot be empty", key);
}

// A running server has often written its state over its command line.
std::string service_of(const profile::Profile& profile) {
    const profile::Run& run = profile.run;
    std::string_view name;
    if (!run.command.empty()) name = base::file_name(run.command.front());
    if ((run.is_attached || !profile.import.format.empty()) && !profile.processes.empty()) {
        name = profile.processes.front().name;
    }
    return name.empty() ? "unknown" : render::printable(name);
}

}  // namespace

Labels parse_labels(const std::vector<std::string>& words) {
    Labels labels;
    for (const std::string& word : words) {
        const size_t sign = word.find('=');
        if (sign == word.npos) base::fail("--label {}: expected KEY=VALUE", word);
        const std::string key = word.substr(0, sign);
        const std::string value = word.substr(sign + 1);
        check_label(key, value);
        if (!labels.emplace(key, value).second) base::fail("--label {} is given twice", key);
    }
    if (labels.size() > most_labels) base::fail("there can be at most {} labels", most_labels);
    return labels;
}

Labels complete_labels(Labels labels, const profile::Profile& profile) {
    labels.try_emplace(service_label, service_of(profile));
    labels.try_emplace("hostname", render::printable(profile.run.host));
    std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
    return labels;
}

}  // namespace sonde::push
