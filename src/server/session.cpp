#include "server/session.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "server/answers.h"

namespace sonde::server {
namespace {

struct Topic {
    std::string_view name;
    void (*answer)(Session&, const Question&, Reply&);
};

constexpr auto topics = std::to_array<Topic>({
    {"about", answer_about},
    {"activity", answer_activity},
    {"functions", answer_functions},
    {"overview", answer_overview},
    {"errors", answer_errors},
    {"tree", answer_tree},
    {"order", answer_order},
    {"graph", answer_graph},
    {"listing", answer_listing},
    {"assembly", answer_assembly},
    {"heap-chart", answer_heap_chart},
    {"heap-at", answer_heap_at},
    {"sizes", answer_sizes},
    {"lifetimes", answer_lifetimes},
    {"leaks", answer_leaks},
    {"comparison", answer_comparison},
});

}  // namespace

Session::Session(Opened opened, uint32_t version)
    : opened_(std::move(opened)), version_(version), shapes_(opened_.shown) {
    if (opened_.baseline) baseline_shapes_.emplace(*opened_.baseline);
    const Query& start = opened_.start;
    const auto selection = shapes_.most_exact(start.filter)->select(start.filter);
    if (!start.metric.empty()) selection->measure(start.metric);
}

bool Session::knows(std::string_view topic) {
    return std::ranges::count(topics, topic, &Topic::name) > 0;
}

std::string Session::answer(std::string_view topic, const Question& question) {
    const auto found = std::ranges::find(topics, topic, &Topic::name);
    if (found == topics.end()) base::fail("there is no topic '{}'", topic);
    Reply reply;
    found->answer(*this, question, reply);
    return std::move(reply).finish();
}

Shapes& Session::baseline_shapes() {
    if (!baseline_shapes_) base::fail("there is nothing to compare with: give --baseline FILE");
    return *baseline_shapes_;
}

}  // namespace sonde::server
