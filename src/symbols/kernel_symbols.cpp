#include "symbols/kernel_symbols.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "symbols/symbol_table.h"

namespace sonde::symbols {

std::string_view KernelSymbols::add_lines(std::string_view text) {
    for (size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1)) {
        add_line(text.substr(0, end));
    }
    return text;
}

// "ffffffff81000000 T name", and for a module's symbol a tab and "[module]".
void KernelSymbols::add_line(std::string_view line) {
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

void KernelSymbols::finish() {
    const auto rest = entries_.begin() + static_cast<ptrdiff_t>(sorted_count_);
    std::ranges::stable_sort(rest, entries_.end(), {}, &Entry::address);
    std::ranges::inplace_merge(entries_, rest, {}, &Entry::address);
    sorted_count_ = entries_.size();
    is_whole_ = true;
}

bool KernelSymbols::knows(uint64_t address) const {
    return is_whole_ || (sorted_count_ != 0 && entries_[sorted_count_ - 1].address > address);
}

std::string_view KernelSymbols::name_at(uint64_t address) const {
    // The list has no sizes. Code beyond this is not the last symbol's, but some that has none.
    constexpr uint64_t longest_function = uint64_t{128} << 10;
    const std::span sorted(entries_.data(), sorted_count_);
    const auto after = std::ranges::upper_bound(sorted, address, {}, &Entry::address);
    if (after == sorted.begin() || address - after[-1].address > longest_function) return {};
    // Of several names, the first with the fewest leading underscores.
    std::string_view best;
    for (auto alias = std::ranges::lower_bound(sorted, after[-1].address, {}, &Entry::address);
         alias != after; ++alias) {
        const auto name = std::string_view(names_).substr(alias->name, alias->name_size);
        if (name.find_first_not_of('_') < best.find_first_not_of('_')) best = name;
    }
    return source_name(best);
}

uint64_t KernelSymbols::address_of(std::string_view name) const {
    const auto found = std::ranges::find(entries_, name, [&](const Entry& entry) {
        return std::string_view(names_).substr(entry.name, entry.name_size);
    });
    return found == entries_.end() || name.empty() ? 0 : found->address;
}

}  // namespace sonde::symbols
