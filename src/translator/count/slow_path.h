// Pieces of the checks that the models put between a program's instructions.
#pragma once

#include "translator/core/draft.h"
#include "translator/core/routines.h"

namespace sonde::translator {

// If flags are live, saves them at the first `protect`, and restores them when it goes.
class FlagGuard {
public:
    FlagGuard(const Draft& draft, Flags live) : spare_(draft.spares[0]), are_live_(live != 0) {}
    FlagGuard(const FlagGuard&) = delete;
    FlagGuard& operator=(const FlagGuard&) = delete;

    ~FlagGuard() {
        if (has_saved_) restore_flags(cache.hot, spare_);
    }

    void protect() {
        if (are_live_ && !has_saved_) save_flags(cache.hot, spare_);
        has_saved_ = are_live_;
    }

private:
    Reg spare_;
    bool are_live_;
    bool has_saved_ = false;
};

// Calls the helper from cold code, and goes back to the end of the hot code.
inline void write_slow_path(Reg spare, Code helper, uint32_t argument) {
    Assembler& code = cache.cold;
    code.mov(spare, Reg::rsp);
    code.mov(Reg::rsp, slot::top);
    code.push(static_cast<int32_t>(argument));
    code.call(helper);
    code.mov(Reg::rsp, spare);
    code.jmp(cache.hot.here());
}

}  // namespace sonde::translator
