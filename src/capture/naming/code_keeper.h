// Chooses the code that the recording keeps: the hottest first, within a budget that grows with
// the recording.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "capture/naming/heat.h"
#include "capture/naming/source_keeper.h"
#include "symbols/code_blocks.h"

namespace sonde::capture {

class CodeKeeper {
public:
    CodeKeeper(NameBook& book, bool keeps_source) : book_(book), sources_(book, keeps_source) {}

    // A frame and what it was named. The symbolizer must outlive the keeper's use.
    void add(const UnnamedFrame& frame, symbols::Symbolizer& symbolizer,
             std::span<const symbols::Symbol> symbols);
    void add(const CostRows& rows) { heat_.add(rows); }
    void add(const HotCode& code, symbols::Symbolizer& symbolizer);

    // An early pass leaves room for code that has yet to become hot.
    enum class Pass : bool { early, last };
    void keep_hottest(Pass pass);

private:
    static constexpr uint32_t unsought = UINT32_MAX;
    static constexpr uint32_t none = UINT32_MAX - 1;

    struct Frame {
        symbols::Symbolizer* symbolizer = nullptr;
        uint64_t offset = 0;
        profile::ModuleId module{};
        uint32_t piece = unsought;
    };
    struct Piece {
        symbols::CodePiece place;
        uint64_t offset = 0;  // Of some byte of it, in the file.
        symbols::Symbolizer* symbolizer = nullptr;
        profile::ModuleId module{};
        bool is_kept = false;
        double counted = 0;   // The weight of its `HotCode`.
        bool is_own = false;  // Known only if it has some.
    };

    uint32_t piece_of(profile::FrameId id);
    uint32_t piece_at(const Frame& frame);
    std::vector<double> weigh_pieces();
    void keep(Piece& piece);

    NameBook& book_;
    SourceKeeper sources_;
    Heat heat_;
    base::Table<profile::FrameId, Frame> frames_;
    std::vector<Piece> pieces_;
    absl::flat_hash_map<std::pair<profile::ModuleId, uint64_t>, uint32_t> piece_numbers_;
    double counted_ = 0;
    double counted_own_ = 0;
    size_t spent_ = 0;
};

}  // namespace sonde::capture
