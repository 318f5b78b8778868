// The memory that the translator and the recorder share: one sparse file, which holds a control
// block, an area for each process image, and an area for each thread. The recorder distrusts all of
// it. What a tool keeps in a thread's area is in that tool's header.
//
// The recorder starts a program by executing the translator with the program's own arguments and
// environment, and after them one more variable:
//
//     SONDE_TRANSLATE=/proc/RECORDER/fd/N -1 PATH
//
// The second word is an open descriptor of the program, or -1. PATH is as for execve.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "wire/checks.h"
#include "wire/counts.h"
#include "wire/preload.h"

namespace sonde::wire {

inline constexpr std::string_view translate_prefix = "SONDE_TRANSLATE=";
inline constexpr uint64_t translation_magic = 0x31'6e'61'72'74'64'6e'73;

inline constexpr uint32_t image_area_count = 4096;
inline constexpr uint32_t thread_area_count = 16384;

// A target takes the lowest free area. The recorder empties an area before it frees it.
enum class AreaState : uint32_t {
    free,
    claimed,  // Its header is not yet filled in.
    in_use,
    ended,  // Not set by a thread that is killed, nor by an image: the recorder watches for those.
};

struct TranslationControl {
    uint64_t magic;
    // The recorder's robust futex. Once FUTEX_OWNER_DIED is set, programs run on unrecorded.
    std::atomic<uint32_t> recorder;
    std::atomic<uint32_t> doorbell;  // A target increments it and wakes it.
    std::array<char, 4096> translator_path;
    std::array<char, 4096> decoder_path;  // Of libZydis, which the translator loads by itself.
    uint64_t code_cache_bytes;            // 0 for the default.
    bool asks_before_exec;
    CountSettings count;
    CheckSettings check;                         // Unless its mode is `off`, this is the tool.
    std::atomic<uint32_t> threads_without_area;  // They run unrecorded.
    std::atomic<uint32_t> images_used;           // No area at or above these was ever claimed.
    std::atomic<uint32_t> threads_used;
    std::array<std::atomic<AreaState>, image_area_count> images;
    std::array<std::atomic<AreaState>, thread_area_count> threads;
};

// An image's messages. Each is a MessageHead, the struct of its kind, and the tail that is named
// there, padded to 8 bytes. One can wrap round the end of the ring. After those marked "waits" the
// sender stands still until the recorder has read past them.
enum class MessageKind : uint32_t {
    hello,        // HelloMessage. The first of every image. Waits.
    forking,      // ForkingMessage. Waits.
    code,         // CodeMessage, then the file's path if it is known. Waits, for the functions.
    block,        // BlockMessage (counts.h).
    call,         // CallMessage (counts.h).
    cut,          // CutMessage (counts.h).
    flush,        // No body. Waits, with no thread running. See counts.h.
    request,      // RequestMessage (counts.h), then its text. Waits.
    crash,        // CrashMessage. Waits.
    exiting,      // TaskMessage: exit_group. Waits.
    asking,       // AskingMessage, then a path and arguments, each with its 0. Waits.
    executing,    // ExecutingMessage, then the program's path. Waits.
    exec_failed,  // TaskMessage.
    failure,      // Text: a fault in the translator, which has printed it and now ends. Waits.
    stack,        // StackMessage (checks.h), as are the rest.
    error,        // ErrorMessage. Waits.
    scan,         // ScanMessage. Waits.
    service,      // ServiceMessage. Waits.
    heap_event,   // HeapEventMessage.
};

struct MessageHead {
    MessageKind kind;
    uint32_t size;  // Of what follows, without the padding.
};

struct HelloMessage {
    int32_t pid;
    int32_t parent_pid;
    uint32_t is_fork;
};

// The image that will say hello in that area starts with all that this one has described so far.
// If the fork fails, the sender sets the area's state to `ended`.
struct ForkingMessage {
    uint32_t image_area;
};

// Executable memory, before its first instruction runs. It replaces what was at these addresses.
struct CodeMessage {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    uint64_t inode;  // 0 where no file backs it. The vDSO has the path "[vdso]".
    int32_t pid;
};

// The recorder's answer to a CodeMessage: the pieces of functions there, in order and without
// overlap. In code that none covers, every address that is called is taken for a function.
struct FunctionPiece {
    uint64_t start;
    uint64_t end;
    uint64_t entry;        // Of the function. It differs from `start` for a ".cold" piece.
    uint32_t is_stub;      // Part of a procedure linkage table.
    uint32_t is_selected;  // By --only.
};

// A signal is about to kill the process.
struct CrashMessage {
    uint64_t pc;
    uint64_t sp;
    uint64_t address;
    uint32_t thread_area;
    int32_t signal;
    int32_t code;
    StackNumber stack;  // Under `sonde check`.
};

struct TaskMessage {
    int32_t pid;  // A child of vfork sends through its parent's image.
};

// An answer of 1 gives the exec that follows Obstacle::declined, so its program runs natively.
struct AskingMessage {
    uint32_t thread_area;
};

struct ExecutingMessage {
    int32_t pid;
    Obstacle obstacle;  // Unless `none`, the program will run natively and unrecorded.
};

inline constexpr size_t message_ring_bytes = size_t{4} << 20;
inline constexpr size_t most_function_pieces = size_t{2} << 20;

struct ImageArea {
    alignas(64) std::atomic<uint32_t> written;  // Bytes, modulo 2^32.
    alignas(64) std::atomic<uint32_t> read;     // A futex, to be woken after each advance.
    uint32_t piece_count;
    alignas(4096) std::array<std::byte, message_ring_bytes> ring;
    std::array<FunctionPiece, most_function_pieces> pieces;
    alignas(4096) ImageChecks checks;
};

// The start of a thread's area.
struct ThreadIdentity {
    uint32_t image_area;
    int32_t pid;  // A child of vfork has its parent's image, and a process id of its own.
    int32_t tid;
    std::array<char, 16> name;  // Brought up to date when it renames itself, and when it ends.
};

struct ThreadArea {
    ThreadIdentity identity;
    // To a message that names this area and waits. The sender has set it to zeros.
    std::array<uint64_t, 8> answer;
    ThreadCounts counts;
};

inline constexpr size_t translation_control_bytes = size_t{1} << 20;
static_assert(sizeof(TranslationControl) <= translation_control_bytes);
static_assert(sizeof(ImageArea) % 4096 == 0 && sizeof(ThreadArea) % 4096 == 0);

// Areas of both kinds alternate, so that a small run uses only the start of the file.
inline constexpr uint32_t threads_per_image_area = thread_area_count / image_area_count;
inline constexpr uint64_t area_group_bytes =
    sizeof(ImageArea) + threads_per_image_area * sizeof(ThreadArea);

constexpr uint64_t image_area_offset(uint32_t index) {
    return translation_control_bytes + index * area_group_bytes;
}

constexpr uint64_t thread_area_offset(uint32_t index) {
    return image_area_offset(index / threads_per_image_area) + sizeof(ImageArea) +
           index % threads_per_image_area * sizeof(ThreadArea);
}

inline constexpr uint64_t translation_bytes = image_area_offset(image_area_count);

}  // namespace sonde::wire
