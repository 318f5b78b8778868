// build: -O1 -g -std=c++20 -pthread
// Writes over the memory that it shares with the recorder, between spells of ordinary work.
//
//     scribbler SEED            in a way that the seed chooses
//     scribbler WAY [NUMBER]    in one of the ways that `main` names
//
// It needs -I for Sonde's src. If it finds no such memory, it waits for a recorder to attach.
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "wire/events.h"
#include "wire/session.h"
#include "wire/translation.h"

using namespace sonde::wire;

static uint64_t state;
static char *shared;  // The start of the file.
static size_t shared_size;
static bool is_translated;
static int file = -1;
static void *volatile kept[64];

static uint64_t next_random() {
    uint64_t value = state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static uint64_t below(uint64_t limit) { return next_random() % limit; }

// The numbers that get past a first check.
static uint64_t telling_number() {
    switch (below(10)) {
        case 0: return next_random();
        case 1: return (uint64_t{1} << below(64)) - below(2);
        case 2: return -below(3);
        case 3: return getpid();
        case 4: return reinterpret_cast<uint64_t>(kept[below(64)]);
        case 5: return reinterpret_cast<uint64_t>(&next_random) + below(4096);
        case 6: return below(300);
        default: return below(5);
    }
}

static Control &control() { return *reinterpret_cast<Control *>(shared); }
static TranslationControl &translation() { return *reinterpret_cast<TranslationControl *>(shared); }
static ImageArea &image() { return *reinterpret_cast<ImageArea *>(shared + image_area_offset(0)); }
static ThreadArea &thread() { return *reinterpret_cast<ThreadArea *>(shared + thread_area_offset(0)); }

// The recorder keeps the file open, and the program's libraries reach it this way too.
static void open_file() {
    for (int number = 0; number < 64 && file < 0; ++number) {
        char path[64], target[256] = "";
        snprintf(path, sizeof path, "/proc/%d/fd/%d", getppid(), number);
        if (readlink(path, target, sizeof target - 1) < 0 || !strstr(target, "/memfd:sonde-")) continue;
        file = open(path, O_RDWR);
        is_translated = strstr(target, "translation") != nullptr;
    }
}

static bool map_file() {
    open_file();
    shared_size = is_translated ? image_area_offset(2) : session_bytes;
    if (file >= 0) {
        shared = static_cast<char *>(mmap(nullptr, shared_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
        return true;
    }
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];
    for (uint64_t start, offset; !shared && fgets(line, sizeof line, maps);) {
        if (sscanf(line, "%lx-%*x %*s %lx", &start, &offset) != 2 || offset != 0 || !strstr(line, "sonde-session")) continue;
        shared = static_cast<char *>(mremap(reinterpret_cast<void *>(start), 0, shared_size, MREMAP_MAYMOVE));
    }
    fclose(maps);
    return shared != nullptr;
}

[[gnu::noinline]] static void allocate(int count) {
    for (int i = 0; i < count; ++i) {
        void *block = realloc(malloc(1 + i % 200), 300 + i % 50);
        free(__atomic_exchange_n(&kept[i % 64], block, __ATOMIC_RELAXED));
    }
}

static void *allocate_in_thread(void *) {
    allocate(200);
    return nullptr;
}

static void work() {
    allocate(300);
    pthread_t worker;
    if (pthread_create(&worker, nullptr, allocate_in_thread, nullptr) == 0) pthread_join(worker, nullptr);
    const pid_t child = fork();
    if (child == 0) {
        allocate(20);
        _exit(0);
    }
    waitpid(child, nullptr, 0);
}

// ---- Wild writes

static char *pages[1 << 14];
static size_t page_count;

static void list_pages_in_use() {
    static unsigned char is_resident[image_area_offset(2) / page_size];
    mincore(shared, shared_size, is_resident);
    page_count = 0;
    for (size_t page = 0; page < shared_size / page_size && page_count < 1 << 14; ++page) {
        if (is_resident[page] & 1) pages[page_count++] = shared + page * page_size;
    }
}

static void fill(char *start, size_t size) {
    const uint32_t patterns[] = {0, 1, 2, 3, 0xffffffff, 0x41414141, 0x7fffffff};
    const uint64_t choice = below(9);
    for (size_t at = 0; at + 4 <= size; at += 4) {
        const uint32_t word = choice < 7 ? patterns[choice] : choice == 7 ? next_random() : telling_number();
        memcpy(start + at, &word, 4);
    }
}

static void fill_part_of_a_page() {
    const size_t start = below(2) ? 0 : below(page_size / 4) * 4;
    fill(pages[below(page_count)] + start, 4 + below(page_size - start));
}

static void change_a_word_in_use() {
    for (int tries = 0; tries < 5000; ++tries) {
        char *word = pages[below(page_count)] + 4 * below(below(2) ? 64 : page_size / 4 - 1);
        if (*reinterpret_cast<uint32_t *>(word) == 0 && below(500) != 0) continue;
        const uint64_t value = below(4) ? telling_number() : *reinterpret_cast<uint32_t *>(word) + below(17) * 8 - 64;
        memcpy(word, &value, below(2) ? 4 : 8);
        return;
    }
}

// ---- Forgeries for the agent's recorder

struct Forger {
    uint32_t index = 0;
    uint64_t head = 0;

    // As a new thread of this image would, or the first of a new one.
    explicit Forger(uint32_t pid = getpid(), bool is_new_image = false) {
        for (auto free = SlotState::free; !slot().state.compare_exchange_strong(free, SlotState::claimed); free = SlotState::free) {
            if (++index == slot_count) exit(0);
        }
        slot().image = is_new_image ? ++control().images : control().slots[0].image;
        slot().pid = slot().tid = pid;
        slot().has_presence = 0;
        head = slot().head;
        raise_to(control().slots_used, index + 1);
        slot().state = SlotState::active;
        ++control().claims;
    }

    Slot &slot() const { return control().slots[index]; }
    size_t room() const { return ring_bytes(index) / 8; }
    void put(uint64_t word) { reinterpret_cast<uint64_t *>(shared + ring_offset(index))[head++ % room()] = word; }

    template <class Body>
    void put(Kind kind, const Body &body) {
        put(first_word(kind, sizeof body / 8, 0));
        for (size_t i = 0; i < sizeof body / 8; ++i) put(reinterpret_cast<const uint64_t *>(&body)[i]);
    }

    void put_block(uint64_t address, uint64_t size) {
        put(first_word(Kind::allocate, 0, address));
        put(size_word(size, 0));
    }

    void publish() {
        slot().head = head;
        while (slot().tail != head && control().is_recording()) usleep(1000);
    }
};

static void forge_events() {
    Forger forger(below(4) ? getpid() : telling_number(), below(3) == 0);
    for (int round = 0; round < 6; ++round) {
        for (int records = below(12); records >= 0; --records) {
            const auto kind = static_cast<Kind>(1 + below(15));
            const bool has_stack = kind == Kind::allocate || kind == Kind::reallocate || kind == Kind::map || kind == Kind::sample;
            const uint64_t count = kind == Kind::request ? sizeof(Request) / 8 + below(3)
                                   : kind >= Kind::hello && kind <= Kind::unload ? 8 + below(3)
                                   : has_stack || kind == Kind::frames ? below(5) : 0;
            forger.put(first_word(kind, count, kind == Kind::stamp || kind == Kind::frames ? below(2) : telling_number()));
            if (has_stack || kind == Kind::unmap) forger.put(size_word(telling_number(), below(2) ? 0 : keep_all));
            for (uint64_t i = 0; i < count; ++i) forger.put(telling_number());
        }
        forger.slot().head = forger.head;
        usleep(3000);
    }
}

// ---- Forgeries for the translator's recorder

// The translator writes to this ring too, whenever it meets new code: so this has no branch.
[[gnu::noinline]] static void append(const void *bytes, uint32_t size) {
    const uint32_t start = image().written;
    void *place = image().ring.data() + start % (message_ring_bytes / 2);
    size_t count = size;
    asm volatile("rep movsb" : "+D"(place), "+S"(bytes), "+c"(count) : : "memory");
    image().written = start + size;
}

template <class Body>
static void send(MessageKind kind, const Body &body, uint32_t size = sizeof(Body), int times = 1) {
    static char bytes[1 << 20];
    const MessageHead head{kind, size};
    const size_t step = sizeof head + (size + 7) / 8 * 8;
    for (int i = 0; i < times; ++i) {
        memcpy(bytes + i * step, &head, sizeof head);
        memcpy(bytes + i * step + sizeof head, &body, size);
    }
    append(bytes, 0);
    append(bytes, times * step);
}

static void wait_until_read() {
    const uint32_t end = image().written;
    while (static_cast<int32_t>(image().read - end) < 0 && !(translation().recorder & FUTEX_OWNER_DIED)) usleep(1000);
}

static void forge_messages() {
    for (int count = below(12); count >= 0; --count) {
        uint32_t words[48];
        const bool is_wide = below(2);
        for (int i = 0; i < 48; i += 2) {
            const uint64_t value = is_wide && i > 1 ? telling_number() : telling_number() << 32 | uint32_t(telling_number());
            memcpy(&words[i], &value, 8);
        }
        send(static_cast<MessageKind>(below(20)), words, below(4) ? sizeof words : below(sizeof words));
    }
    usleep(25000);
}

static void forge_thread() {
    const uint32_t area = 2 + below(6);
    auto &forged = *reinterpret_cast<ThreadArea *>(shared + thread_area_offset(area));
    forged.identity = {0, static_cast<int32_t>(telling_number()), static_cast<int32_t>(telling_number())};
    fill(reinterpret_cast<char *>(&forged.counts), below(2) ? 80 : 160);
    fill(reinterpret_cast<char *>(&forged.counts.counters), page_size);
    fill(reinterpret_cast<char *>(&forged.counts.nodes), page_size);
    forged.counts.node_counts[0] = telling_number();
    raise_to(translation().threads_used, area + 1);
    translation().threads[area] = AreaState::in_use;
    usleep(25000);
}

static void forge_scan() {
    static LiveBlock blocks[32];
    static uint64_t others[512];
    for (LiveBlock &block : blocks) {
        fill(reinterpret_cast<char *>(&block), sizeof block);
        block.start = 16 + (telling_number() >> (below(2) ? 0 : 18)) % (uint64_t{1} << 46);
        block.size = telling_number() % (uint64_t{1} << 46);
    }
    for (uint64_t &word : others) word = telling_number();
    const auto some = [](const void *items) { return RemoteArray{reinterpret_cast<uint64_t>(items), below(8) ? below(9) : telling_number()}; };
    send(MessageKind::scan, ScanMessage{ScanMessage::Cause::request, 0, uint8_t(below(5)), 0, {}, some(blocks), some(others), some(others), some(others)});
    wait_until_read();
}

// ---- The ways

static std::atomic<bool> is_done;

static void *keep_scribbling(void *) {
    while (!is_done) {
        change_a_word_in_use();
        usleep(200);
    }
    return nullptr;
}

static void scribble_by_seed(uint64_t seed) {
    state = seed;
    list_pages_in_use();
    pthread_t other;
    if (seed % 8 == 7) pthread_create(&other, nullptr, keep_scribbling, nullptr);
    for (int round = 0; round < 3; ++round) {
        switch (seed % 8) {
            case 0: fill_part_of_a_page(); break;
            case 1: for (int i = below(8); i >= 0; --i) change_a_word_in_use(); break;
            case 2: for (size_t i = below(4); i < page_count; i += 1 + below(3)) fill(pages[i], page_size); break;
            case 3: is_translated ? forge_thread() : forge_events(); break;
            case 4: is_translated ? forge_scan() : forge_events(); break;
            case 5:
            case 6: is_translated ? forge_messages() : forge_events(); break;
        }
        if (seed % 8 != 7 && below(8) == 0) raise(below(2) ? SIGKILL : SIGSEGV);
        work();
    }
    is_done = true;
}

// It dies with a record published that is only half written.
static void die_in_a_record() {
    if (is_translated) {
        const MessageHead head{MessageKind::code, 400};
        append(&head, 0);
        append(&head, sizeof head);
    } else {
        Forger forger;
        forger.put(first_word(Kind::allocate, 9, 4096));
        forger.slot().head = forger.head;
    }
    raise(SIGKILL);
}

static void resize_the_file() {
    const bool has_shrunk = ftruncate(file, 0) == 0 || errno != EPERM;
    const bool has_grown = ftruncate(file, off_t{1} << 50) == 0 || errno != EPERM;
    const bool has_sealed = fcntl(file, F_ADD_SEALS, F_SEAL_FUTURE_WRITE) == 0 || errno != EPERM;
    puts(has_shrunk || has_grown || has_sealed ? "changed" : "refused");
}

// Each of these would leave a thread waiting for ever, or end the recording without a word.
static void overwrite_one_word(int which) {
    while (is_translated && !(translation().recorder & FUTEX_OWNER_DIED)) {
        if (which == 0) translation().recorder = FUTEX_OWNER_DIED;
        if (which == 1) image().written -= 1 << 20;
        if (which == 2) translation().images[0] = AreaState::free;
        if (which == 3) translation().threads_used = 0;
        if (which == 4) translation().translator_path[0] = 'x';
        if (which == 5) image().read += 1 << 20;
        usleep(10000);
    }
    if (is_translated) return;
    Slot &own = control().slots[0];
    while (own.tail != own.head) usleep(1000);
    if (which == 0) control().recorder = FUTEX_OWNER_DIED;
    if (which == 1) control().holds_reallocs = true;
    if (which == 2) control().is_paused = true;
    if (which == 3) own.presence.__data.__lock |= FUTEX_OWNER_DIED;
    if (which == 4) control().preload.agent_path[0] = 'x';
    if (which == 5) own.tail = 0;
    while (which == 3 && own.state != SlotState::free) usleep(1000);
    allocate(100000);  // More than a ring holds.
}

static void name_a_stranger(int32_t pid) {
    if (is_translated) {
        auto &forged = *reinterpret_cast<ImageArea *>(shared + image_area_offset(1));
        const struct {
            MessageHead hello_head;
            HelloMessage hello;
            alignas(8) MessageHead error_head;
            ErrorMessage error;
        } messages{{MessageKind::hello, sizeof(HelloMessage)}, {pid, 1, 0}, {MessageKind::error, sizeof(ErrorMessage)}, {}};
        memcpy(forged.ring.data(), &messages, sizeof messages);
        forged.written = sizeof messages;
        raise_to(translation().images_used, 2);
        translation().images[1] = AreaState::in_use;
        while (forged.read == 0 && !(translation().recorder & FUTEX_OWNER_DIED)) usleep(1000);
        exit(0);
    }
    Forger forger(pid, true);
    forger.put(Kind::hello, Hello{});
    forger.put_block(4096, 16);
    forger.put(Kind::request, Request{Request::Kind::scan});
    forger.publish();
}

static void claim_blocks(uint64_t start, uint64_t size, uint32_t count) {
    if (is_translated) {
        auto *blocks = static_cast<LiveBlock *>(mmap(nullptr, count * sizeof(LiveBlock), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        for (uint32_t i = 0; i < count; ++i) blocks[i] = {start + 16 * i, size};
        send(MessageKind::scan, ScanMessage{.cause = ScanMessage::Cause::request, .blocks = {reinterpret_cast<uint64_t>(blocks), count}});
        return wait_until_read();
    }
    Forger forger;
    for (uint32_t i = 0; i < count; ++i) forger.put_block(start + 16 * i, size);
    forger.publish();
}

static void pile_up_blocks() {
    constexpr size_t size = 16 << 20;
    auto *memory = static_cast<uint64_t *>(mmap(nullptr, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (size_t i = 0; i < size / 4; ++i) memory[i] = reinterpret_cast<uint64_t>(memory);
    claim_blocks(reinterpret_cast<uint64_t>(memory), size, 100000);
}

// Each claim costs the program a few bytes, and would cost the recorder a thousand times as many.
static void claim_untouched_memory() {
    const auto zeros = reinterpret_cast<uint64_t>(mmap(nullptr, size_t{1} << 40, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    static LiveBlock block{4096, 16};
    const RemoteArray one{reinterpret_cast<uint64_t>(&block), 1}, vast{zeros, (1 << 30) - 1};
    send(MessageKind::scan, ScanMessage{.cause = ScanMessage::Cause::request, .blocks = vast});
    send(MessageKind::scan, ScanMessage{.cause = ScanMessage::Cause::request, .blocks = one, .threads = vast});
    for (uint32_t area = 4; area < 200; ++area) {
        const ThreadIdentity identity{0, getpid(), static_cast<int32_t>(100000 + area)};
        pwrite(file, &identity, sizeof identity, thread_area_offset(area));
        pwrite(file, &nodes_per_buffer, 4, thread_area_offset(area) + offsetof(ThreadArea, counts.node_counts));
        raise_to(translation().threads_used, area + 1);
        translation().threads[area] = AreaState::in_use;
    }
    wait_until_read();
    for (uint32_t i = 1; i < 10000; ++i) send(MessageKind::stack, StackMessage{i << 16});
    wait_until_read();
    exit(0);
}

static void claim_a_module() {
    const auto zeros = reinterpret_cast<uint64_t>(mmap(nullptr, 1 << 30, PROT_READ, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    if (is_translated) {
        send(MessageKind::code, CodeMessage{zeros, zeros + 4096, 0, 1, getpid()});
        return wait_until_read();
    }
    Forger forger;
    forger.put(Kind::load, ModuleRecord{zeros, zeros + 4096});
    forger.publish();
}

static void flood() {
    if (is_translated) {
        send(MessageKind::code, CodeMessage{4096, 8192, 0, 1, getpid()}, sizeof(CodeMessage), 20000);
        return wait_until_read();
    }
    // Every change to the modules has the recorder look at the whole deep stack again.
    Forger forger;
    for (uint64_t depth = 0; depth < 40000; depth += 250) {
        forger.put(first_word(Kind::frames, 250, depth));
        for (int i = 0; i < 250; ++i) forger.put(4096);
    }
    forger.publish();
    for (size_t i = 0; i < forger.room() / 12; ++i) {
        forger.put(Kind::unload, ModuleRecord{4096, 8192});
        forger.put(first_word(Kind::allocate, 0, 4096));
        forger.put(size_word(16, keep_all));
    }
    forger.publish();
}

int main(int count, char **words) {
    if (!map_file()) {
        puts("waiting");
        fflush(stdout);
        getchar();
        if (!map_file()) return 2;
    }
    const auto is = [&](const char *way) { return strcmp(words[1], way) == 0; };
    const int number = count > 2 ? atoi(words[2]) : 0;
    work();
    if (is("half-written")) die_in_a_record();
    else if (is("resize")) resize_the_file();
    else if (is("word")) overwrite_one_word(number);
    else if (is("stranger")) name_a_stranger(number);
    else if (is("vast-block")) claim_blocks(4096, (uint64_t{1} << 48) - 8192, 1);
    else if (is("piled-blocks")) pile_up_blocks();
    else if (is("untouched")) claim_untouched_memory();
    else if (is("module")) claim_a_module();
    else if (is("flood")) flood();
    else if (!is("nothing")) scribble_by_seed(strtoull(words[1], nullptr, 10));
    work();
    puts("done");
}
