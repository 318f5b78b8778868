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
};

// One version of the opened files. It is for one thread at a time.
class Session {
public:
    explicit Session(Opened opened, uint32_t version = 1);

    const Opened& opened() const { return opened_; }
    uint32_t version() const { return version_; }

    // A `Reply`, with one of the types of viewer/src/data/answers.ts. The topics are about,
    // activity, functions, overview, tree, order, graph, listing, assembly, heap-chart, heap-at,
    // sizes, lifetimes, leaks and comparison. Throws base::Error with a cause for the user.
    std::string answer(std::string_view topic, const Question& question);

    // The profile under a shape. Its function and file ids are those of the answers.
    std::shared_ptr<Shaped> shaped(const analysis::Shape& shape);

private:
    Opened opened_;
    uint32_t version_;
};

}  // namespace sonde::server
