// Answers the page's questions about a profile. It knows nothing of HTTP: `sonde view` passes
// requests on to it, and the HTML export asks it ahead of time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/opened.h"
#include "server/shaped.h"

namespace sonde::server {

struct Question {
    Query query;
    std::optional<uint32_t> function;  // For `listing` and `assembly`.
    std::optional<uint32_t> moment;    // For `heap-at`.
    size_t most_nodes = 300'000;  // For `comparison`. Thinner nodes count as their callers' own.
    bool has_source = true;       // For `errors`.
};

// One version of the opened files. It is for one thread at a time.
class Session {
public:
    // Throws base::Error if the starting query selects nothing.
    explicit Session(Opened opened, uint32_t version = 1);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    const Opened& opened() const { return opened_; }
    uint32_t version() const { return version_; }
    bool is_growing() const { return is_growing_; }
    void set_growing(bool is_growing) { is_growing_ = is_growing; }

    // The topics are about, activity, functions, overview, errors, tree, order, graph, listing,
    // assembly, heap-chart, heap-at, sizes, lifetimes, leaks and comparison.
    static bool knows(std::string_view topic);
    // A `Reply`, with one of the types of viewer/src/data/answers.ts. Throws base::Error with a
    // cause for the user.
    std::string answer(std::string_view topic, const Question& question);

    // The profile under a shape, with stacks. Its function and file ids are those of the answers.
    std::shared_ptr<Shaped> shaped(const analysis::Shape& shape) {
        return shapes_.with_stacks(shape);
    }
    Shapes& shapes() { return shapes_; }
    // Throws base::Error if there is no baseline.
    Shapes& baseline_shapes();

private:
    Opened opened_;
    uint32_t version_;
    bool is_growing_ = false;
    Shapes shapes_;
    std::optional<Shapes> baseline_shapes_;
};

}  // namespace sonde::server
