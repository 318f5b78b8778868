/* Lets a program tell Sonde about its own allocator, and name moments of its run.
 *
 * Copy this file into your project: there is nothing to link. It is C89 and C++. Without Sonde each
 * call is one load and a branch. Define SONDE_DISABLE to remove even that.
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
    SONDE_REQUEST_RESUME = 6
};

#if defined(__linux__) && defined(__x86_64__) && defined(__GNUC__) && !defined(SONDE_DISABLE)

#define SONDE_INLINE static __inline__ __attribute__((always_inline, unused))

/* Sonde's library defines `sonde_entry`. The address is loaded from the global offset table however
 * the program is built, so that the loader, or an attaching Sonde, can fill it in. */
SONDE_INLINE int sonde_request(enum sonde_request_code code, const void* pointer, size_t size) {
    int (*entry)(int, const void*, size_t);
    int result = 0;
    __asm__ __volatile__(
        ".weak sonde_entry\n\t"
        "{movq sonde_entry@GOTPCREL(%%rip), %0|mov %0, QWORD PTR [rip + sonde_entry@GOTPCREL]}"
        : "=r"(entry));
    if (__builtin_expect(!!entry, 0)) {
        result = entry(code, pointer, size);
        __asm__ __volatile__(""); /* No tail call, which would drop the caller from the stack. */
    }
    return result;
}

#else

#ifdef __GNUC__
#define SONDE_INLINE static __inline__ __attribute__((unused))
#else
#define SONDE_INLINE static __inline
#endif

SONDE_INLINE int sonde_request(enum sonde_request_code code, const void* pointer, size_t size) {
    (void)code;
    (void)pointer;
    (void)size;
    return 0;
}

#endif

/* Whether Sonde is recording this process. */
SONDE_INLINE int sonde_is_recording(void) {
    return sonde_request(SONDE_REQUEST_IS_RECORDING, NULL, 0);
}

/* Call this after your allocator has carved out a block, and before it hands the block over. */
SONDE_INLINE void sonde_allocated(const void* block, size_t size) {
    sonde_request(SONDE_REQUEST_ALLOCATED, block, size);
}

/* Call this before your allocator takes a block back. A reallocation is this, then the above. */
SONDE_INLINE void sonde_freeing(const void* block) {
    sonde_request(SONDE_REQUEST_FREEING, block, 0);
}

/* Names this moment, for the timeline and for --from and --to. Sonde keeps 256 bytes of the name.
 */
SONDE_INLINE void sonde_mark(const char* name) { sonde_request(SONDE_REQUEST_MARK, name, 0); }

/* Scans this process for leaks, and returns when that is done. */
SONDE_INLINE void sonde_scan_leaks(void) { sonde_request(SONDE_REQUEST_SCAN_LEAKS, NULL, 0); }

/* Pauses the whole recording, in every process, and resumes it, also before --delay is over. */
SONDE_INLINE void sonde_pause(void) { sonde_request(SONDE_REQUEST_PAUSE, NULL, 0); }
SONDE_INLINE void sonde_resume(void) { sonde_request(SONDE_REQUEST_RESUME, NULL, 0); }

#undef SONDE_INLINE

#ifdef __cplusplus
}
#endif

#endif
