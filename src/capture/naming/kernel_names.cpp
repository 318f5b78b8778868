#include "capture/naming/kernel_names.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "symbols/symbol_table.h"

namespace sonde::capture {
namespace {

constexpr size_t piece_size = size_t{64} << 10;
// The list has no sizes. Code beyond this is not the last symbol's, but some that has none.
constexpr uint64_t longest_function = uint64_t{128} << 10;

}  // namespace

void KernelNames::add(const UnnamedFrame& frame) {
    waiting_.emplace(frame.offset, frame);
    name_waiting();
}

void KernelNames::read_more() {
    if (is_whole_) return;
    if (!file_) file_ = base::open_for_reading(path_);
    std::array<char, 4096> buffer{};
    ssize_t size = 0;
    for (size_t total = 0;
         total < piece_size && (size = read(file_.get(), buffer.data(), buffer.size())) > 0;
         total += size) {
        unparsed_.append(buffer.data(), size);
    }
    std::string_view rest = unparsed_;
    for (size_t end = 0; (end = rest.find('\n')) != rest.npos; rest.remove_prefix(end + 1)) {
        add_line(rest.substr(0, end));
    }
    unparsed_ = std::string(rest);
    // Without the right to see them, every address is 0.
    if (size <= 0 || entries_.empty()) {
        is_whole_ = true;
        file_.close();
        std::ranges::stable_sort(entries_, {}, &Entry::address);
        sorted_count_ = entries_.size();
    }
    name_waiting();
}

// "ffffffff81000000 T name", and for a module's symbol a tab and "[module]".
void KernelNames::add_line(std::string_view line) {
    Entry entry;
    line.remove_prefix(std::from_chars(line.begin(), line.end(), entry.address, 16).ptr -
                       line.begin());
    if (entry.address == 0 || line.size() < 4) return;
    const std::string_view name = line.substr(3, line.find('\t') - 3);
    if (std::string_view("tTwW").find(line[1]) != line.npos && name != "_etext" &&
        name != "_einittext") {
        entry.name = names_.size();
        entry.name_size = name.size();
        names_ += name;
    }
    const bool is_in_order = sorted_count_ == entries_.size() && !line.ends_with(']') &&
                             (entries_.empty() || entries_.back().address <= entry.address);
    if (is_in_order) ++sorted_count_;
    entries_.push_back(entry);
}

void KernelNames::name_waiting() {
    const std::span sorted(entries_.data(), sorted_count_);
    for (auto next = waiting_.begin(); next != waiting_.end(); next = waiting_.erase(next)) {
        const auto& [address, frame] = *next;
        const auto after = std::ranges::upper_bound(sorted, address, {}, &Entry::address);
        if (after == sorted.end() && !is_whole_) return;
        if (after == sorted.begin() || address - after[-1].address > longest_function) continue;
        // Of several names, the first with the fewest leading underscores.
        std::string_view best;
        for (auto alias = std::ranges::lower_bound(sorted, after[-1].address, {}, &Entry::address);
             alias != after; ++alias) {
            const auto name = std::string_view(names_).substr(alias->name, alias->name_size);
            if (name.find_first_not_of('_') < best.find_first_not_of('_')) best = name;
        }
        if (best.empty()) continue;
        const symbols::Symbol symbol{symbols::source_name(best)};
        book_.name(frame.frame, frame.module->id.value(), {&symbol, 1});
    }
}

}  // namespace sonde::capture
