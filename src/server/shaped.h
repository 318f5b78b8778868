// A profile under one shape, with what the answers about it share.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "analysis/advice/advice.h"
#include "analysis/origins.h"
#include "analysis/selection.h"
#include "server/opened.h"
#include "server/recent.h"

namespace sonde::server {

// A profile's functions, frames, stacks and facts, without its samples or its heap.
profile::Profile code_of(const profile::Profile& profile);

// Answers the same as `report` does with that shape. It is for one thread at a time.
class Shaped {
public:
    // The sum must outlive it. Unless `keeps_arcs`, a source with only arcs gets estimated stacks,
    // which leaves every id as it was. Throws base::Error as `analysis::reshape` does.
    Shaped(const Summed& sum, const analysis::Shape& shape, bool keeps_arcs);
    Shaped(const Shaped&) = delete;
    Shaped& operator=(const Shaped&) = delete;

    const profile::Profile& profile() const { return *profile_; }
    const analysis::Origins& origins();

    // By the filter's process, thread and times. The result must not outlive this.
    // Throws base::Error.
    std::shared_ptr<const analysis::Selection> select(const analysis::Filter& filter);

    // What no metric changes.
    struct Judgement {
        std::vector<profile::Warning> warnings;
        analysis::advice::Advice advice;
    };
    std::shared_ptr<const Judgement> judge(const analysis::Filter& filter);

    // `code_of` the profile, to which `completer` adds code and source. Ids stay, but functions
    // and files can be added.
    struct Listed {
        Listed(const profile::Profile& profile, const formats::ListingPlaces& places)
            : code(code_of(profile)), completer(code, places) {}

        profile::Profile code;
        formats::ListingCompleter completer;
    };
    Listed& listed(const formats::ListingPlaces& places);

private:
    using SelectionKey = std::array<std::string, 4>;
    static SelectionKey key_of(const analysis::Filter& filter) {
        return {filter.process, filter.thread, filter.from, filter.to};
    }

    std::optional<profile::Profile> changed_;
    const profile::Profile* profile_;
    analysis::Filter filter_;
    std::optional<analysis::Origins> origins_;
    std::optional<Listed> listed_;
    Recent<SelectionKey, const analysis::Selection> selections_;
    Recent<SelectionKey, const Judgement> judgements_;
};

// The shapes of one sum that were asked for last.
class Shapes {
public:
    explicit Shapes(const Summed& sum);

    // With stacks, which are estimated if need be.
    std::shared_ptr<Shaped> with_stacks(const analysis::Shape& shape) { return get(shape, false); }
    // The same, but with the source's own arcs where the filter allows: they belong to no thread,
    // time or stack.
    std::shared_ptr<Shaped> most_exact(const analysis::Filter& filter);

private:
    std::shared_ptr<Shaped> get(const analysis::Shape& shape, bool keeps_arcs);

    const Summed& sum_;
    Recent<std::pair<analysis::Shape, bool>, Shaped> recent_;
};

}  // namespace sonde::server
