// Rules about time under a family of library functions.
#include <fmt/core.h>

#include "analysis/advice/rules.h"
#include "base/text.h"

namespace sonde::analysis::advice {
namespace {

// The least that a throw and its catch take, one frame apart.
constexpr double throw_ns = 1000;
constexpr int64_t least_throws = 1000;
// Programs have to hash and compare, so these must cost more to be remarkable.
constexpr double least_lookup_share = 0.15;
constexpr double least_loader_share = 0.1;

// These hash and compare names as a part of their own work.
constexpr Traits runtime_work = trait::throws | trait::casts | trait::links;

// Without inlining, the library's small functions look far costlier than they will be.
bool is_mostly_unoptimised(Earlier earlier) {
    const Finding* finding = find_earlier(earlier, unoptimised_id);
    return finding != nullptr && finding->weight >= 0.5;
}

void advise_on_comparison(const Facts& facts, const Query& query, Finding& finding) {
    const auto is_mostly = [&](Traits traits) {
        return facts.time_sum({query.any, query.all | traits, query.none}) > finding.cost / 2;
    };
    const bool is_rust = facts.language_of(finding) == Language::rust;
    const char* table = is_rust                                     ? "a HashMap"
                        : facts.language_of(finding) == Language::c ? "a hash table"
                                                                    : "std::unordered_map";
    if (is_mostly(trait::searches_tree)) {
        finding.evidence +=
            " Most of it is in searches of an ordered map or set, which compare "
            "the key at every level.";
        finding.remedy = fmt::format(
            "If the order does not matter, use {}. Or make keys quick to tell apart: numbers, or "
            "strings without a long common start.",
            table);
        finding.hint = "use a hash table";
    } else if (is_mostly(trait::sorts)) {
        finding.evidence += " Most of it is in sorting.";
        finding.remedy =
            "Work out a short key for each element once, and sort by that. Take the comparator's "
            "arguments by reference.";
        finding.hint = "sort by a short key";
    } else {
        finding.remedy = fmt::format(
            "If this searches a list, index it with {}. If the same strings are compared again "
            "and again, give each a number once and compare those.",
            table);
        finding.hint = "index, or compare ids";
    }
}

}  // namespace

Verdict judge_exceptions(const Facts& facts, Earlier) {
    if (facts.lack_of_time && facts.lack_of_heap) return unjudged(*facts.lack_of_time);
    const Tally thrown = facts.activities.tally(facts.allocations, {trait::makes_exception});
    Finding finding;
    if (facts.lack_of_time) {
        finding = facts.costing_allocations(thrown, throw_ns);
        if (thrown.value < least_throws || finding.weight < least_share) return {};
    } else {
        finding = facts.costing_time(facts.time_in({trait::throws | trait::makes_exception}));
        if (!facts.matters(finding.cost)) return {};
        finding.evidence =
            "Throwing and unwinding take " + facts.describe_time(finding.cost) + ". ";
        // Unwinding resumes at each destructor on the way, which is not where to look.
        if (!thrown.places.empty()) {
            std::stable_partition(
                finding.places.begin(), finding.places.end(),
                [&](const OriginCost& at) { return at.place == thrown.places.front().place; });
        }
    }
    if (thrown.value > 0) {
        finding.evidence += fmt::format("{}{} exceptions were thrown. ",
                                        facts.allocations.measure.is_estimate ? "About " : "",
                                        base::format_count(thrown.value));
    }
    finding.evidence += "A throw costs as much as a thousand returns.";
    finding.title = "Exceptions as control flow";
    finding.remedy = fmt::format(
        "Return the outcomes that are common as values ({}), or test for them before the call. "
        "Keep exceptions for what is rare.",
        facts.language_of(finding) == Language::rust ? "Option or Result"
                                                     : "std::optional, or an error code");
    finding.hint = "return a value instead";
    return {std::move(finding)};
}

Verdict judge_casts(const Facts& facts, Earlier) {
    if (facts.lack_of_time) return unjudged(*facts.lack_of_time);
    const Traits not_the_users = trait::throws | trait::finds_facet | trait::makes_stream;
    Finding finding =
        facts.costing_time(facts.time_in({.any = trait::casts, .none = not_the_users}));
    if (!facts.matters(finding.cost)) return {};
    finding.title = "Costly dynamic_cast";
    finding.evidence = fmt::format(
        "dynamic_cast takes {}. It searches the class's bases each time, and longest when it "
        "fails.",
        facts.describe_time(finding.cost));
    finding.remedy =
        "Call a virtual function instead, or test a tag and use static_cast. Where one object is "
        "cast many times, keep the result.";
    finding.hint = "use a virtual function";
    return {std::move(finding)};
}

Verdict judge_streams(const Facts& facts, Earlier) {
    if (facts.lack_of_time) return unjudged(*facts.lack_of_time);
    Finding finding = facts.costing_time(facts.time_in({trait::makes_stream}));
    if (!facts.matters(finding.cost)) return {};
    finding.title = "Short-lived string streams";
    finding.evidence =
        fmt::format("Making and destroying string streams takes {}. Each one sets up a locale.",
                    facts.describe_time(finding.cost));
    finding.remedy =
        "Make one stream outside the loop, and reset it with str() and clear(). Or do without: "
        "std::from_chars and std::to_chars convert numbers, and += joins strings.";
    finding.hint = "reuse one stream";
    return {std::move(finding)};
}

Verdict judge_hashing(const Facts& facts, Earlier earlier) {
    if (facts.lack_of_time) return unjudged(*facts.lack_of_time);
    const Traits others = runtime_work | trait::rehashes;
    Finding finding =
        facts.costing_time(facts.time_in({.any = trait::hashes | trait::probes, .none = others}));
    if (!facts.matters(finding.cost, least_lookup_share)) return {};
    if (is_mostly_unoptimised(earlier)) return {.is_explained = true};
    const int64_t hashing = facts.time_sum({.any = trait::hashes, .none = others});
    finding.title = "Costly hashing";
    finding.evidence = fmt::format(
        "Hash tables' lookups take {}: {} of that in hashing keys, and the rest in finding and "
        "comparing them.",
        facts.describe_time(finding.cost), percent(share(hashing, finding.cost)));
    // Much of Rust's hasher is inlined without a name, and its default one does not collide.
    const bool is_rust = facts.language_of(finding) == Language::rust;
    if (hashing < finding.cost / (is_rust ? 8 : 3)) {
        finding.title = "Costly hash lookups";
        finding.remedy =
            "Check that the hash spreads your keys: colliding ones are searched one by one. If it "
            "does, look up less often, or use an array for small keys, or a flat table.";
        finding.hint = "check for collisions";
    } else if (is_rust) {
        finding.remedy =
            "The default hasher is slow so as to withstand chosen keys. Where keys are trusted, "
            "use a faster one, such as FxHash or foldhash. Use `entry` to look a key up only once.";
        finding.hint = "use a faster hasher";
    } else {
        finding.remedy =
            "Look each key up once and keep the iterator. For long keys, store the hash with the "
            "key, or give each key a number once and use that.";
        finding.hint = "hash each key once";
    }
    return {std::move(finding)};
}

Verdict judge_comparison(const Facts& facts, Earlier earlier) {
    if (facts.lack_of_time) return unjudged(*facts.lack_of_time);
    const Query query{.any = trait::compares,
                      .all = trait::compares_slowly,
                      .none = runtime_work | trait::hashes | trait::probes};
    Finding finding = facts.costing_time(facts.time_in(query));
    if (!facts.matters(finding.cost, least_lookup_share)) return {};
    if (is_mostly_unoptimised(earlier)) return {.is_explained = true};
    finding.title = "Costly comparisons";
    finding.evidence =
        "Comparing strings or objects takes " + facts.describe_time(finding.cost) + ".";
    advise_on_comparison(facts, query, finding);
    return {std::move(finding)};
}

Verdict judge_loader(const Facts& facts, Earlier) {
    if (facts.lack_of_time) return unjudged(*facts.lack_of_time);
    Finding finding =
        facts.costing_time(facts.time_in({.any = trait::links, .none = trait::throws}));
    if (!facts.matters(finding.cost, least_loader_share)) return {};
    // At a program's start, no line has asked for the work.
    std::erase_if(finding.places, [&](const OriginCost& place) {
        return !facts.origins.is_own(place.place.function);
    });
    finding.title = "Time in the dynamic loader";
    finding.evidence =
        "Loading libraries and looking up symbols take " + facts.describe_time(finding.cost) + ".";
    if (finding.places.empty()) {
        finding.remedy =
            "Start fewer processes, or link fewer shared libraries. -fvisibility=hidden leaves "
            "fewer symbols to look up.";
        finding.hint = "link fewer libraries";
    } else {
        finding.remedy = "Open each library once, and keep the addresses that dlsym returns.";
        finding.hint = "keep what dlsym returns";
    }
    return {std::move(finding)};
}

}  // namespace sonde::analysis::advice
