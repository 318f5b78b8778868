/* Lets a program tell Sonde about its own allocator, and name moments of its run.
 *
 * Copy this file into your project: there is nothing to link. It is C89 and C++. Without Sonde each
 * call is two loads, a branch and a nop. Define SONDE_DISABLE to remove even that.
 *
 * SPDX-License-Identifier: MIT */
#ifndef SONDE_H
#define SONDE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These numbers never change. A version of Sonde ignores those that it does not know. */
enum sonde_request_code {
    SONDE_REQUEST_IS_RECORDING = 0,
    SONDE_REQUEST_ALLOCATED = 1,
    SONDE_REQUEST_FREEING = 2,
    SONDE_REQUEST_MARK = 3,
    SONDE_REQUEST_SCAN_LEAKS = 4,
    SONDE_REQUEST_PAUSE = 5,
    SONDE_REQUEST_RESUME = 6,
    SONDE_REQUEST_COUNT_START = 7,
    SONDE_REQUEST_COUNT_STOP = 8,
    SONDE_REQUEST_COUNT_TOGGLE = 9,
    SONDE_REQUEST_COUNT_ZERO = 10,
    SONDE_REQUEST_COUNT_DUMP = 11
};

#ifdef __GNUC__
#define SONDE_INLINE static __inline__ __attribute__((always_inline, unused))
#else
#define SONDE_INLINE static __inline
#endif

#ifdef __cplusplus
#define SONDE_ADDRESS(pointer) reinterpret_cast<size_t>(pointer)
#else
#define SONDE_ADDRESS(pointer) ((size_t)(pointer))
#endif

/* A block is not read, so it need not have been initialised. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define SONDE_UNREAD __attribute__((access(none, 1)))
#else
#define SONDE_UNREAD
#endif

#if defined(__linux__) && defined(__x86_64__) && defined(__GNUC__) && !defined(SONDE_DISABLE)

/* Sonde's library defines `sonde_entry`, whose address is loaded from the global offset table
 * however the program is built. Some linkers fix that at 0 in an executable, so there is also a
 * variable, which Sonde finds through a note. */
SONDE_INLINE int sonde_request(enum sonde_request_code code, size_t address, size_t size) {
    int (*entry)(int, size_t, size_t);
    int result = 0;
    __asm__ __volatile__(
        ".ifndef sonde_entry_variable\n\t"
        ".weak sonde_entry, sonde_entry_variable\n\t"
        ".hidden sonde_entry_variable\n\t"
        ".pushsection .bss.sonde, \"aw\", @nobits\n\t"
        ".balign 8\n"
        "sonde_entry_variable: .zero 8\n\t"
        ".popsection\n\t"
        ".pushsection .note.sonde, \"a\", @note\n\t"
        ".balign 4\n\t"
        ".long 6, 4, 1\n\t"
        ".asciz \"Sonde\"\n\t"
        ".balign 4\n\t"
        ".long sonde_entry_variable - .\n\t"
        ".popsection\n\t"
        ".endif\n\t"
        "{movq sonde_entry@GOTPCREL(%%rip), %0|mov %0, QWORD PTR [rip + sonde_entry@GOTPCREL]}\n\t"
        "{orq sonde_entry_variable(%%rip), %0|or %0, QWORD PTR [rip + sonde_entry_variable]}"
        : "=r"(entry)
        :
        : "cc");
    if (__builtin_expect(!!entry, 0)) {
        result = entry(code, address, size);
        __asm__ __volatile__(""); /* No tail call, which would drop the caller from the stack. */
    } else {
        /* A long nop, which the translator knows by its displacement. */
        __asm__ __volatile__(".byte 0x0f, 0x1f, 0x80, 0x53, 0x6f, 0x6e, 0x64"
                             : "+a"(result)
                             : "D"(code), "S"(address), "d"(size)
                             : "memory");
    }
    return result;
}

#else

SONDE_INLINE int sonde_request(enum sonde_request_code code, size_t address, size_t size) {
    (void)code;
    (void)address;
    (void)size;
    return 0;
}

#endif

/* Whether Sonde is recording this process. */
SONDE_INLINE int sonde_is_recording(void) {
    return sonde_request(SONDE_REQUEST_IS_RECORDING, 0, 0);
}

/* Call this after your allocator has carved out a block, and before it hands the block over. */
SONDE_UNREAD SONDE_INLINE void sonde_allocated(const void* block, size_t size) {
    sonde_request(SONDE_REQUEST_ALLOCATED, SONDE_ADDRESS(block), size);
}

/* Call this before your allocator takes a block back. A reallocation is this, then the above. */
SONDE_UNREAD SONDE_INLINE void sonde_freeing(const void* block) {
    sonde_request(SONDE_REQUEST_FREEING, SONDE_ADDRESS(block), 0);
}

/* Names this moment, for the timeline and for --from and --to. Sonde keeps 256 bytes of the name.
 */
SONDE_INLINE void sonde_mark(const char* name) {
    sonde_request(SONDE_REQUEST_MARK, SONDE_ADDRESS(name), 0);
}

/* Scans this process for leaks, and returns when that is done. */
SONDE_INLINE void sonde_scan_leaks(void) { sonde_request(SONDE_REQUEST_SCAN_LEAKS, 0, 0); }

/* Pauses the whole recording, in every process, and resumes it, also before --delay is over. */
SONDE_INLINE void sonde_pause(void) { sonde_request(SONDE_REQUEST_PAUSE, 0, 0); }
SONDE_INLINE void sonde_resume(void) { sonde_request(SONDE_REQUEST_RESUME, 0, 0); }

/* For `sonde count`. Starting and stopping act on the process, and toggling on the thread. */
SONDE_INLINE void sonde_count_start(void) { sonde_request(SONDE_REQUEST_COUNT_START, 0, 0); }
SONDE_INLINE void sonde_count_stop(void) { sonde_request(SONDE_REQUEST_COUNT_STOP, 0, 0); }
SONDE_INLINE void sonde_count_toggle(void) { sonde_request(SONDE_REQUEST_COUNT_TOGGLE, 0, 0); }

/* Drops what the process has counted since it started, or since its last dump. */
SONDE_INLINE void sonde_count_zero(void) { sonde_request(SONDE_REQUEST_COUNT_ZERO, 0, 0); }

/* Writes the counts so far, and names this moment as sonde_mark does. The name can be null. */
SONDE_INLINE void sonde_count_dump(const char* name) {
    sonde_request(SONDE_REQUEST_COUNT_DUMP, SONDE_ADDRESS(name), 0);
}

#undef SONDE_ADDRESS
#undef SONDE_INLINE
#undef SONDE_UNREAD

#ifdef __cplusplus
}
#endif

#endif
