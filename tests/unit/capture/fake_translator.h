// Plays the translator's part in a real session, in this process.
#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/counting/counting_tool.h"
#include "capture/translation/follower.h"
#include "store/reader.h"
#include "store/writer.h"
#include "unit/scratch_folder.h"

namespace sonde::capture {

class FakeTranslator {
public:
    static constexpr uint64_t code_start = 0x1000'0000;  // Where /bin/sh is said to be mapped.

    explicit FakeTranslator(wire::CountSettings chosen = {}, uint32_t most_contexts = 1'000'000)
        : settings(chosen),
          processes(journal, [](const Process&) {}),
          context{session, journal, catalog, processes, [this] { return ++now; }},
          tool(context, settings, most_contexts),
          follower(context, tool, {}, getpid(), "/bin/fake") {
        start_image(0);
        start_thread(0);
        struct stat status {};
        stat("/bin/sh", &status);
        send(wire::MessageKind::code,
             wire::CodeMessage{code_start, code_start + status.st_size, 0, status.st_ino, getpid()},
             "/bin/sh");
        follower.follow();
        const wire::ImageArea& area = session.image(0);
        for (const wire::FunctionPiece& piece : std::span(area.pieces).first(area.piece_count)) {
            if (!piece.is_stub && piece.entry == piece.start && piece.end - piece.start > 16) {
                functions.push_back(piece.start);
            }
        }
    }

    void start_image(uint32_t area) {
        session.control().images[area] = wire::AreaState::in_use;
        session.control().images_used = area + 1;
        image = area;
        next_counter = next_call = 0;
        send(wire::MessageKind::hello, wire::HelloMessage{getpid(), getppid(), 0});
    }

    void start_thread(uint32_t area) {
        session.thread(area).identity = {
            image, getpid(), static_cast<int32_t>(100 + area), {"fake"}};
        counts(area).node_counts[0] = 1;
        session.control().threads[area] = wire::AreaState::in_use;
        session.control().threads_used = area + 1;
    }

    wire::ThreadCounts& counts(uint32_t area = 0) { return session.thread(area).counts; }

    static std::string bytes_of(const auto& value) {
        return {reinterpret_cast<const char*>(&value), sizeof value};
    }

    void send_bytes(std::string_view bytes) {
        wire::ImageArea& area = session.image(image);
        uint32_t at = area.written;
        for (const char byte : bytes) area.ring[at++ % area.ring.size()] = std::byte(byte);
        area.written = at;
    }

    void send(wire::MessageKind kind, const auto& body, std::string_view tail = {}) {
        std::string bytes = bytes_of(body).append(tail);
        bytes.insert(0, bytes_of(wire::MessageHead{kind, static_cast<uint32_t>(bytes.size())}));
        bytes.resize((bytes.size() + 7) / 8 * 8);
        send_bytes(bytes);
    }

    // Of instructions of two bytes. Returns its first counter.
    uint32_t add_block(uint64_t address, uint16_t length,
                       const std::vector<wire::CounterMeaning>& meanings) {
        std::string tail;
        for (int i = 0; i < length; ++i) tail += bytes_of(wire::InstructionCost{2, {1}});
        for (const wire::CounterMeaning& meaning : meanings) tail += bytes_of(meaning);
        const auto count = static_cast<uint16_t>(meanings.size());
        send(wire::MessageKind::block, wire::BlockMessage{address, next_counter, length, count},
             tail);
        return std::exchange(next_counter, next_counter + count);
    }

    uint32_t add_call(uint64_t site, uint64_t callee) {
        send(wire::MessageKind::call, wire::CallMessage{site, callee});
        return next_call++;
    }

    uint32_t offset_of(uint32_t index) {
        return (counts().generation % 2 * wire::nodes_per_buffer + index) * settings.node_bytes();
    }
    wire::ContextNode& node(uint32_t index) {
        return *reinterpret_cast<wire::ContextNode*>(&counts().nodes[offset_of(index)]);
    }
    int64_t& word(uint32_t index, wire::Counted event = wire::Counted::instructions) {
        return reinterpret_cast<int64_t*>(&node(index) + 1)[settings.word_of(event)];
    }

    uint32_t add_node(uint32_t parent, uint32_t call) {
        const uint32_t index = counts().node_counts[counts().generation % 2]++;
        std::memset(&node(index), 0, settings.node_bytes());
        node(index) = {parent, call};
        return index;
    }

    void start_next_buffer() {
        counts().node_counts[(counts().generation + 1) % 2] = 1;
        ++counts().generation;
    }

    void collect() {
        follower.follow();
        tool.collect();
    }

    // What a reader makes of all that was written. It checks every id.
    profile::Profile finish() {
        follower.finish();
        journal.batch().warnings = follower.warnings();
        for (const auto& warning : tool.warnings()) journal.batch().warnings->push_back(warning);
        const ScratchFolder folder;
        const std::string path = folder.write("out.sonde", "");
        store::Writer writer(base::Descriptor(open(path.c_str(), O_WRONLY)), path, true);
        writer.append(journal.take_batch());
        writer.finish();
        profile::Profile profile = store::read_recording(base::read_file(path).value(), path);
        EXPECT_TRUE(profile.complete);
        return profile;
    }

    wire::CountSettings settings;
    TranslationSession session;
    ModuleCatalog catalog;
    Journal journal;
    ProcessTable processes;
    ToolContext context;
    CountingTool tool;
    Follower follower;
    profile::Time now = 0;
    std::vector<uint64_t> functions;  // Their entries.
    uint32_t image = 0;
    uint32_t next_counter = 0;
    uint32_t next_call = 0;
};

}  // namespace sonde::capture
