#include "symbols/mapped_file.h"

#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>

#include "base/error.h"

namespace sonde::symbols {

// A node of the list that the signal handler walks. Nodes are reused and never freed.
struct GuardedRange {
    std::atomic<std::byte*> start = nullptr;  // Null while the node is free.
    std::atomic<size_t> size = 0;
    std::atomic<bool> was_cut = false;
    GuardedRange* next = nullptr;
};

namespace {

constexpr size_t page_size = 4096;

std::mutex guard_mutex;
std::atomic<GuardedRange*> guarded_ranges = nullptr;
struct sigaction previous_action;

bool replace_with_zeros(uintptr_t address) {
    for (GuardedRange* range = guarded_ranges; range != nullptr; range = range->next) {
        std::byte* const start = range->start;
        const size_t size = range->size;
        const size_t offset = (address - reinterpret_cast<uintptr_t>(start)) & ~(page_size - 1);
        // Reading `start` again rules out a node that was reused between the two loads.
        if (start == nullptr || offset >= size || range->start != start) continue;
        range->was_cut = true;
        return ::mmap(start + offset, size - offset, PROT_READ,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
    }
    return false;
}

void on_bus_error(int number, siginfo_t* info, void* /*context*/) {
    const int saved_errno = errno;
    const bool is_fault = info->si_code > 0;
    if (is_fault ? !replace_with_zeros(reinterpret_cast<uintptr_t>(info->si_addr))
                 : previous_action.sa_handler != SIG_IGN) {
        // Not ours. A fault happens again on return; a signal that was sent must be sent again.
        ::sigaction(number, &previous_action, nullptr);
        if (!is_fault) ::raise(number);
    }
    errno = saved_errno;
}

GuardedRange* guard(const base::Mapping& mapping) {
    const std::lock_guard lock(guard_mutex);
    if (guarded_ranges == nullptr) {
        struct sigaction action {};
        action.sa_sigaction = on_bus_error;
        action.sa_flags = SA_SIGINFO | SA_RESTART;
        ::sigaction(SIGBUS, &action, &previous_action);
    }
    GuardedRange* range = guarded_ranges;
    while (range != nullptr && range->start != nullptr) range = range->next;
    if (range == nullptr) {
        range = new GuardedRange{.next = guarded_ranges};
        guarded_ranges = range;
    }
    range->was_cut = false;
    range->size = mapping.size();
    range->start = mapping.data();
    return range;
}

}  // namespace

MappedFile::MappedFile(base::Descriptor file) : file_(std::move(file)) {
    if (::fstat(file_.get(), &opened_) != 0) {
        base::fail("it cannot be read: {}", base::describe_errno(errno));
    }
    if (!S_ISREG(opened_.st_mode)) base::fail("it is not a regular file");
    if (opened_.st_size == 0) base::fail("it is empty");
    mapping_ = base::Mapping(opened_.st_size, PROT_READ, MAP_PRIVATE, file_.get());
    if (!mapping_) base::fail("it cannot be mapped: {}", base::describe_errno(errno));
    guard_ = guard(mapping_);
}

MappedFile::~MappedFile() { guard_->start = nullptr; }

Region MappedFile::bytes() const {
    return {reinterpret_cast<const uint8_t*>(mapping_.data()), mapping_.size(), 0};
}

bool MappedFile::has_changed() const {
    struct stat now {};
    return guard_->was_cut || ::fstat(file_.get(), &now) != 0 || now.st_size != opened_.st_size ||
           now.st_mtim.tv_sec != opened_.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != opened_.st_mtim.tv_nsec;
}

}  // namespace sonde::symbols
