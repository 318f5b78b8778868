// Reads and writes at addresses that the program supplies, and which may be bad.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace sonde::translator {

// These return false after a fault.
bool copy_guarded(void* to, const void* from, size_t size);
bool restore_vectors_guarded(const void* xsave_area, uint64_t features);

// Where the signal handler sends a fault at `pc`, or 0 if it is not in one of those.
uint64_t recovery_from(uint64_t pc);

template <class T>
bool read_program(uint64_t address, T& value) {
    return copy_guarded(&value, reinterpret_cast<const void*>(address), sizeof value);
}

template <class T>
bool write_program(uint64_t address, const T& value) {
    return copy_guarded(reinterpret_cast<void*>(address), &value, sizeof value);
}

// False if the text faults or had to be cut. The buffer is terminated either way.
bool read_program_text(uint64_t address, std::span<char> buffer);

}  // namespace sonde::translator
