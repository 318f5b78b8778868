// The calls and the calling contexts of the whole recording, and the budget for the latter.
//
// Every context is kept until half the budget is spent. The other half is for heavy ones, and goes
// more slowly the less is left of it, so that a long run still has room for its late work.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>

#include "base/table.h"
#include "capture/journal.h"

namespace sonde::capture {

enum class CallId : uint32_t {};
enum class ContextId : uint32_t { root = 0, none = UINT32_MAX };
// A function that has code of its own, with its clones and its pieces.
enum class RoutineId : uint32_t { none = 0 };

struct Call {
    profile::FrameId site{};  // The callee's own frame if there is none.
    profile::FrameId callee{};
    RoutineId site_routine = RoutineId::none;  // None too where it is not known.
    RoutineId routine = RoutineId::none;
};

class Contexts {
public:
    Contexts(Journal& journal, ModuleCatalog& catalog, uint32_t budget)
        : journal_(journal), catalog_(catalog), budget_(budget) {}

    CallId add_call(std::optional<Place> site, Place callee);
    const Call& call(CallId id) const { return calls_[id]; }
    // Stands for the function at a call's site, as if that had been called from nowhere.
    CallId site_as_callee(CallId id);
    size_t routine_count() const { return routines_.size() + 1; }

    ContextId find(ContextId parent, CallId call) const;
    ContextId keep(ContextId parent, CallId call);
    profile::StackId stack_of(ContextId id) const { return contexts_[id].stack; }
    // For all that is below a context and was not kept.
    profile::StackId stack_of_others(ContextId id);

    // The stack of an instruction after these calls, outermost first. It takes none of the budget.
    profile::StackId stack_at(std::span<const CallId> path, Place instruction);

    // A context's weight is its cost with its callees'. This adds to the weight of the whole run.
    void add_weight(int64_t weight);
    // Lighter contexts need not be offered to `choose`.
    int64_t least_weight() const;

    // Which of some new contexts to keep: those above a weight, and so many of those that have it.
    struct Choice {
        int64_t weight = 0;
        size_t ties = 0;
    };
    Choice choose(std::vector<int64_t>& weights) const;

private:
    struct Context {
        profile::StackId caller = profile::StackId::empty;  // The stack of its call.
        profile::StackId stack = profile::StackId::empty;
        RoutineId routine = RoutineId::none;
        profile::StackId others = profile::StackId::empty;  // Once it is asked for.
    };

    CallId add(const Call& call);
    RoutineId routine_at(Place place, bool is_entry);
    profile::StackId stack_of_site(const Context& context, profile::FrameId site,
                                   RoutineId routine);
    Context callee_of(const Context& parent, const Call& call);
    size_t kept_count() const { return contexts_.size() - 1; }

    Journal& journal_;
    ModuleCatalog& catalog_;
    uint32_t budget_;
    int64_t weight_ = 0;
    base::Table<CallId, Call> calls_;
    absl::flat_hash_map<uint64_t, CallId> call_ids_;
    absl::flat_hash_map<std::pair<const Module*, uint64_t>, RoutineId> routines_;
    base::Table<ContextId, Context> contexts_ = {Context()};
    absl::flat_hash_map<uint64_t, ContextId> children_;
};

}  // namespace sonde::capture
