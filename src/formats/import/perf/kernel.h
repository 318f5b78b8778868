// The kernel's frames in a perf.data file. The kernel can take longer to list its symbols than the
// whole file takes to read, so they are fetched meanwhile.
#pragma once

#include <future>
#include <string>

#include "formats/import/native_code.h"
#include "formats/import/perf/header.h"
#include "symbols/kernel_symbols.h"

namespace sonde::formats::perf {

// Whether the file is from a kernel of this machine's release, or does not say.
bool is_running_kernel(const Header& header);

class Kernel {
public:
    // Where perf found one of the kernel's symbols, which move at every boot.
    struct Anchor {
        std::string symbol;
        uint64_t address = 0;
    };

    struct List {
        symbols::KernelSymbols symbols;
        uint64_t shift = 0;  // From a sampled address to the list's.
    };

    Kernel(Builder& builder, NativeCode& code, const Header& header);

    void place(std::string_view symbol, uint64_t address) {
        anchor_ = {std::string(symbol), address};
    }
    profile::FrameId root() { return code_.frame(module_); }
    profile::FrameId frame(uint64_t address);
    // Frames that get no name are taken out of the samples' stacks.
    void name_frames();

private:
    void drop_unnamed_frames();

    Builder& builder_;
    NativeCode& code_;
    const Header& header_;
    profile::ModuleId module_;
    Anchor anchor_;
    std::future<List> list_;
};

}  // namespace sonde::formats::perf
