// Names the kernel's addresses. The kernel takes tens of milliseconds to write its list of symbols,
// so it is read in pieces, and only as far as the waiting addresses need.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "capture/naming/name_book.h"
#include "capture/naming/work.h"

namespace sonde::capture {

class KernelNames {
public:
    explicit KernelNames(NameBook& book, std::string path = "/proc/kallsyms")
        : book_(book), path_(std::move(path)) {}

    void add(const UnnamedFrame& frame);
    bool has_waiting() const { return !waiting_.empty(); }
    // About a millisecond's work for the waiting frames. Those that no symbol covers stay bare.
    void read_more();

private:
    struct Entry {
        uint64_t address = 0;
        uint32_t name = 0;  // In `names_`. Empty for what is no function.
        uint32_t name_size = 0;
    };

    void add_line(std::string_view line);
    void name_waiting();

    NameBook& book_;
    std::string path_;
    base::Descriptor file_;
    std::string unparsed_;
    std::string names_;
    std::vector<Entry> entries_;
    size_t sorted_count_ = 0;  // The kernel's own symbols are in order. Its modules' are not.
    bool is_whole_ = false;
    std::map<uint64_t, UnnamedFrame> waiting_;
};

}  // namespace sonde::capture
