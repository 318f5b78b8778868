#include "capture/checking/fault_words.h"

#include <fmt/core.h>

namespace sonde::capture {
namespace {

using wire::Fault;

struct Wording {
    const char* kind;
    const char* xml_kind;
    std::string suppression_kind;
    std::string text;
    std::string suppression_extra;
};

std::string word_alignment(uint64_t alignment) {
    return alignment != 0 ? std::to_string(alignment) : "default-aligned";
}

Wording word_overlap(const wire::ErrorMessage& error, const std::string& function) {
    return {
        "overlap", "Overlap", "Overlap",
        fmt::format("Source and destination overlap in {}({:#x}, {:#x}{})", function, error.address,
                    error.other, error.size != 0 ? fmt::format(", {}", error.size) : "")};
}

Wording word_negative_size(const wire::ErrorMessage& error, const std::string& text) {
    const size_t space = text.rfind(' ');
    const std::string function = text.substr(0, space);
    const std::string argument = space != text.npos ? text.substr(space + 1) : "size";
    return {"invalid-argument", "FishyValue", "FishyValue",
            fmt::format("Argument '{}' of function {} has a fishy (possibly negative) value: {}",
                        argument, function, static_cast<int64_t>(error.size)),
            fmt::format("{}({})", function, argument)};
}

Wording wording_of(const wire::ErrorMessage& error, const std::string& text) {
    const auto of_call = [&](const char* kind, std::string_view what) {
        return Wording{kind, "SyscallParam", "Param",
                       fmt::format("Syscall param {} {} byte(s)", text, what), text};
    };
    const uint64_t size = error.size;
    switch (error.fault) {
        case Fault::invalid_read:
            return {"invalid-read", "InvalidRead", fmt::format("Addr{}", size),
                    fmt::format("Invalid read of size {}", size)};
        case Fault::invalid_write:
            return {"invalid-write", "InvalidWrite", fmt::format("Addr{}", size),
                    fmt::format("Invalid write of size {}", size)};
        case Fault::invalid_jump:
            return {"invalid-jump", "InvalidJump", "Jump",
                    "Jump to the invalid address stated on the next line"};
        case Fault::invalid_free:
            return {"invalid-free", "InvalidFree", "Free",
                    "Invalid free() / delete / delete[] / realloc()"};
        case Fault::mismatched_free:
            return {"mismatched-free", "MismatchedFree", "Free",
                    "Mismatched free() / delete / delete []"};
        case Fault::mismatched_size:
            return {"mismatched-free", "MismatchedAllocateDeallocateSize", "SizeMismatch",
                    fmt::format("Mismatched new/delete size value: {}", size)};
        case Fault::mismatched_alignment:
            return {"mismatched-free", "MismatchedAllocateDeallocateAlignment", "AlignMismatch",
                    fmt::format("Mismatched new/delete alignment alloc value: {} dealloc value: {}",
                                word_alignment(error.other), word_alignment(size))};
        case Fault::invalid_alignment:
            return {"invalid-argument", "InvalidAlignment", "BadAlign",
                    fmt::format("Invalid alignment value: {} (should be power of 2{})", size,
                                text == "posix_memalign" ? " and a multiple of 8" : "")};
        case Fault::negative_size:
            return word_negative_size(error, text);
        case Fault::realloc_to_zero:
            return {"invalid-argument", "ReallocSizeZero", "ReallocZero", "realloc() with size 0"};
        case Fault::overlap:
            return word_overlap(error, text);
        case Fault::unaddressable_input:
            return of_call("invalid-read", "points to unaddressable");
        case Fault::unaddressable_output:
            return of_call("invalid-write", "points to unaddressable");
        case Fault::undefined_input:
            return of_call("uninitialised", "points to uninitialised");
        case Fault::undefined_argument:
            return of_call("uninitialised", "contains uninitialised");
        case Fault::undefined_condition:
            return {"uninitialised", "UninitCondition", "Cond",
                    "Conditional jump or move depends on uninitialised value(s)"};
        case Fault::undefined_value:
            return {"uninitialised", "UninitValue", fmt::format("Value{}", size),
                    fmt::format("Use of uninitialised value of size {}", size)};
        case Fault::unaddressable_checked:
            return {"invalid-read", "ClientCheck", "User",
                    "Unaddressable byte(s) found during client check request"};
        case Fault::undefined_checked:
            return {"uninitialised", "ClientCheck", "User",
                    "Uninitialised byte(s) found during client check request"};
        case Fault::invalid_pool:
            return {"invalid-pool", "InvalidMemPool", "Mempool", "Illegal memory pool address"};
        case Fault::closed_twice:
            return {"bad-descriptor", "FdBadClose", "FdBadClose",
                    fmt::format("File descriptor {} is already closed", size)};
        case Fault::invalid_descriptor:
            return {"bad-descriptor", "FdBadUse", "FdBadUse",
                    fmt::format("Invalid file descriptor {}", static_cast<int32_t>(size))};
    }
    return {"", ""};
}

}  // namespace

profile::Finding word_fault(const wire::ErrorMessage& error, const std::string& text) {
    Wording wording = wording_of(error, text);
    return {.kind = wording.kind,
            .xml_kind = wording.xml_kind,
            .suppression_kind = std::move(wording.suppression_kind),
            .suppression_extra = std::move(wording.suppression_extra),
            .text = std::move(wording.text)};
}

bool has_telling_address(Fault fault) {
    switch (fault) {
        case Fault::invalid_alignment:
        case Fault::negative_size:
        case Fault::overlap:
        case Fault::undefined_argument:
        case Fault::undefined_condition:
        case Fault::undefined_value:
        case Fault::closed_twice:
        case Fault::invalid_descriptor:
            return false;
        default:
            return true;
    }
}

bool is_of_undefined_data(Fault fault) {
    return (fault >= Fault::undefined_input && fault <= Fault::undefined_value) ||
           fault == Fault::undefined_checked;
}

}  // namespace sonde::capture
