// Names the kernel's addresses. The kernel takes tens of milliseconds to write its list of symbols,
// so it is read in pieces, and only as far as the waiting addresses need.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <string>

#include "base/descriptor.h"
#include "capture/naming/name_book.h"
#include "capture/naming/work.h"
#include "symbols/kernel_symbols.h"

namespace sonde::capture {

class KernelNames {
public:
    explicit KernelNames(NameBook& book, std::string path = "/proc/kallsyms")
        : book_(book), path_(std::move(path)) {}

    void add(const UnnamedFrame& frame);
    void add(const CostRows& costs);
    // Whether so many samples lie in the kernel that its names are worth waiting for.
    bool is_hot() const;
    bool has_waiting() const { return !waiting_.empty(); }
    // About a millisecond's work for the waiting frames. Those that no symbol covers stay bare.
    void read_more();

private:
    void name_waiting();

    NameBook& book_;
    std::string path_;
    base::Descriptor file_;
    std::string unparsed_;
    symbols::KernelSymbols symbols_;
    bool is_whole_ = false;
    std::map<uint64_t, UnnamedFrame> waiting_;
    absl::flat_hash_set<profile::FrameId> frames_;
    base::Table<profile::StackId, bool> ends_in_kernel_ = {false};
    uint64_t samples_ = 0;
    uint64_t kernel_samples_ = 0;
};

}  // namespace sonde::capture
