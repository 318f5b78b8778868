#include "capture/naming/code_keeper.h"

#include <algorithm>

namespace sonde::capture {
namespace {

// In bytes before compression, which about halves them.
constexpr size_t least_budget = 8'000;
constexpr size_t budget_for_sample = 6;
constexpr size_t budget_for_heap = 24'000;
constexpr size_t budget_for_errors = 100'000;
constexpr size_t budget_for_own_counts = 48'000;
constexpr size_t most_budget = 1'000'000;
constexpr double instructions_for_sample = 1e6;

constexpr double least_early_share = 0.02;
constexpr double least_share = 0.002;

size_t stored_size(const profile::CodeBlock& block) {
    size_t size = block.bytes.size() + 6 * block.positions.size() + 2 * block.spans.size();
    for (const profile::CodeBlock::Label& label : block.labels) size += 4 + label.symbol.size() / 2;
    return size;
}

}  // namespace

void CodeKeeper::add(const UnnamedFrame& frame, symbols::Symbolizer& symbolizer,
                     std::span<const symbols::Symbol> symbols) {
    if (!frames_.has(frame.frame)) frames_.resize(base::index(frame.frame) + 1);
    frames_[frame.frame] = {&symbolizer, frame.offset, frame.module->id.value()};
    if (std::ranges::any_of(symbols, is_own_source, &symbols::Symbol::file)) {
        heat_.mark_own(frame.frame);
    }
}

void CodeKeeper::add(const HotCode& code, symbols::Symbolizer& symbolizer) {
    const uint32_t number = piece_at({&symbolizer, code.offset, code.module->id.value()});
    if (number == none || code.weight <= 0) return;
    Piece& piece = pieces_[number];
    if (piece.counted == 0) {
        piece.is_own = std::ranges::any_of(symbolizer.resolve(code.offset), is_own_source,
                                           &symbols::Symbol::file);
    }
    const auto weight = static_cast<double>(code.weight);
    piece.counted += weight;
    counted_ += weight;
    if (piece.is_own) counted_own_ += weight;
}

uint32_t CodeKeeper::piece_of(profile::FrameId id) {
    if (!frames_.has(id) || frames_[id].symbolizer == nullptr) return none;
    Frame& frame = frames_[id];
    if (frame.piece == unsought) frame.piece = piece_at(frame);
    return frame.piece;
}

uint32_t CodeKeeper::piece_at(const Frame& frame) {
    const auto place = symbols::find_piece(*frame.symbolizer, frame.offset);
    if (!place) return none;
    const auto [entry, is_new] =
        piece_numbers_.try_emplace({frame.module, place->window.start}, pieces_.size());
    if (is_new) pieces_.push_back({*place, frame.offset, frame.symbolizer, frame.module});
    return entry->second;
}

// Each piece's largest share of any metric.
std::vector<double> CodeKeeper::weigh_pieces() {
    std::vector<double> weights;
    for (const std::vector<Heat::Share>& list : heat_.shares()) {
        std::vector<double> sums(pieces_.size());
        for (const auto [frame, share] : list) {
            const uint32_t piece = piece_of(frame);
            sums.resize(pieces_.size());
            if (piece != none) sums[piece] += share;
        }
        weights.resize(sums.size());
        for (size_t i = 0; i < sums.size(); ++i) weights[i] = std::max(weights[i], sums[i]);
    }
    weights.resize(pieces_.size());
    for (size_t i = 0; i < pieces_.size(); ++i) {
        // In a short run, the loader's code would crowd out the user's.
        const Piece& piece = pieces_[i];
        if (piece.counted != 0)
            weights[i] = piece.counted / (piece.is_own ? counted_own_ : counted_);
    }
    return weights;
}

void CodeKeeper::keep_hottest(Pass pass) {
    const size_t samples = heat_.sample_count() +
                           static_cast<size_t>(std::min(counted_ / instructions_for_sample, 1e9));
    size_t budget = std::min(least_budget + budget_for_sample * samples +
                                 (counted_own_ != 0 ? budget_for_own_counts : 0) +
                                 (heat_.site_count() != 0 ? budget_for_heap : 0) +
                                 (heat_.has_errors() ? budget_for_errors : 0),
                             most_budget);
    if (pass == Pass::early) budget = budget * 2 / 3;
    const std::vector<double> weights = weigh_pieces();
    std::vector<size_t> order;
    for (size_t i = 0; i < weights.size(); ++i) {
        if (weights[i] >= (pass == Pass::early ? least_early_share : least_share))
            order.push_back(i);
    }
    std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return weights[i]; });
    for (const size_t i : order) {
        // The hottest is kept whatever earlier passes have spent.
        const bool is_vital = pass == Pass::last && i == order.front();
        if (!pieces_[i].is_kept && (spent_ < budget || is_vital)) keep(pieces_[i]);
    }
    sources_.flush();
}

void CodeKeeper::keep(Piece& piece) {
    piece.is_kept = true;
    const size_t names_before = book_.text_size();
    profile::SourceLine previous;
    auto block =
        symbols::read_block(*piece.symbolizer, piece.place, [&](const symbols::Symbol& symbol) {
            const profile::SourceLine line = book_.line_of(piece.module, symbol);
            if (std::exchange(previous, line) != line) {
                spent_ +=
                    sources_.keep(piece.module, *piece.symbolizer, piece.offset, symbol, line.file);
            }
            return line;
        });
    // Mangled names repeat each other, and shrink far more than the rest.
    spent_ += (book_.text_size() - names_before) / 2;
    if (!block) return;
    block->module = piece.module;
    spent_ += stored_size(*block);
    book_.add(std::move(*block));
}

}  // namespace sonde::capture
