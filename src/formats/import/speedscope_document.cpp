#include "formats/import/speedscope_document.h"

#include <absl/container/flat_hash_map.h>

#include <cmath>
#include <iterator>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "formats/import/gaps.h"
#include "formats/import/limits.h"

namespace sonde::formats::speedscope {
namespace {

class Characters {
public:
    // An iterator without a source is the end.
    struct Iterator : std::iterator_traits<std::istreambuf_iterator<char>> {
        Characters* source = nullptr;

        char operator*() const { return source->piece_.front(); }
        Iterator& operator++() {
            source->skip();
            return *this;
        }
        bool operator==(const Iterator& /*end*/) const { return source->has_ended(); }
    };

    explicit Characters(Lines& lines) : lines_(lines) {}

    bool has_ended() {
        if (piece_.empty()) piece_ = lines_.next_piece();
        was_exhausted_ = piece_.empty();
        return was_exhausted_;
    }
    // The next character that is not white space, which stays, or 0.
    char find_text() {
        while (!has_ended() && static_cast<unsigned char>(piece_.front()) <= ' ') skip();
        return has_ended() ? '\0' : piece_.front();
    }
    void skip() {
        line_ += piece_.front() == '\n';
        piece_.remove_prefix(1);
        ++offset_;
    }

    bool was_exhausted() const { return was_exhausted_; }
    size_t offset() const { return offset_; }
    [[noreturn]] void fail(std::string_view cause) const {
        base::fail("cannot read {}: line {}, offset {}: {}", lines_.name(), line_, offset_, cause);
    }

private:
    Lines& lines_;
    std::string_view piece_;
    size_t offset_ = 0;
    size_t line_ = 1;
    bool was_exhausted_ = false;
};

// What nlohmann's parser calls for each token.
class Handler {
public:
    Handler(Characters& text, Document& document) : text_(text), document_(document) {}

    bool null() { return other_value(); }
    bool boolean(bool /*value*/) { return other_value(); }
    bool binary(nlohmann::json::binary_t& /*value*/) { return other_value(); }
    bool number_integer(int64_t value) { return number(value); }
    bool number_unsigned(uint64_t value) { return number(value); }
    bool number_float(double value, const std::string& /*text*/) { return number(value); }
    bool start_object(size_t /*size*/) { return open(true); }
    bool start_array(size_t /*size*/) { return open(false); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }

    bool key(std::string& name) {
        key_ = name;
        return true;
    }

    bool string(std::string& value) {
        if (in() == In::frame && key_ == "name") document_.frames.back().name = value;
        if (in() == In::frame && key_ == "file") document_.frames.back().file = value;
        if (in() == In::track && key_ == "name") track().name = value;
        if (in() == In::track && key_ == "unit") track().unit = value;
        if (in() == In::track && key_ == "metric") track().metric = value;
        if (in() == In::event && key_ == "type") event_.type = value;
        return other_value();
    }

    bool parse_error(size_t /*at*/, const std::string& /*token*/, const std::exception& /*why*/) {
        if (!text_.was_exhausted()) text_.fail("this is not valid JSON");
        document_.cut_at = text_.offset();
        return false;
    }

private:
    enum class In : uint8_t {
        nothing,
        root,
        shared,
        frames,
        frame,
        tracks,
        track,
        samples,
        sample,
        weights,
        events,
        event,
        other
    };
    struct Event {
        std::string type;
        std::optional<long double> at;
        std::optional<uint32_t> frame;
    };

    In in() const { return path_.back(); }
    Track& track() { return document_.tracks.back(); }

    In object_within(In outer) const {
        if (outer == In::nothing) return In::root;
        if (outer == In::root && key_ == "shared") return In::shared;
        if (outer == In::frames) return In::frame;
        if (outer == In::tracks) return In::track;
        return outer == In::events ? In::event : In::other;
    }

    In array_within(In outer) const {
        if (outer == In::root && key_ == "profiles") return In::tracks;
        if (outer == In::shared && key_ == "frames") return In::frames;
        if (outer == In::track && key_ == "samples") return In::samples;
        if (outer == In::track && key_ == "weights") return In::weights;
        if (outer == In::track && key_ == "events") return In::events;
        return outer == In::samples ? In::sample : In::other;
    }

    bool open(bool is_object) {
        constexpr size_t deepest_nesting = 1000;
        if (path_.size() > deepest_nesting) text_.fail("the JSON is nested too deeply");
        const In inner = is_object ? object_within(in()) : array_within(in());
        if (inner == In::other) other_value();
        path_.push_back(inner);
        if (inner == In::frame) document_.frames.emplace_back();
        if (inner == In::event) event_ = {};
        if (inner == In::sample || inner == In::track) node_ = depth_ = 0;
        if (inner == In::track) {
            document_.tracks.emplace_back();
            end_.reset();
        }
        return true;
    }

    bool close() {
        if (in() == In::sample) track().nodes.push_back(node_);
        if (in() == In::event) add_event();
        if (in() == In::track) end_track();
        path_.pop_back();
        return true;
    }

    // To pass over a value in one of these lists would shift all that follow it.
    bool other_value() {
        for (const In list :
             {In::frames, In::tracks, In::samples, In::sample, In::weights, In::events}) {
            if (in() == list) text_.fail("a list holds a value of the wrong type");
        }
        return true;
    }

    static std::optional<uint32_t> to_index(long double value) {
        if (value < 0 || value > UINT32_MAX || value != std::floor(value)) return std::nullopt;
        return static_cast<uint32_t>(value);
    }

    bool number(long double value) {
        if (in() == In::sample) {
            push(to_index(value));
        } else if (in() == In::weights) {
            if (value < 0) text_.fail("a weight is negative");
            track().weights.push_back(value);
        } else {
            if (in() == In::event && key_ == "at") event_.at = value;
            if (in() == In::event && key_ == "frame") event_.frame = to_index(value);
            if (in() == In::track && key_ == "endValue") end_ = value;
            if (in() == In::track && key_ == "pid") track().pid = to_index(value).value_or(0);
            if (in() == In::track && key_ == "tid") track().tid = to_index(value).value_or(0);
            if (in() == In::frame && key_ == "line") {
                document_.frames.back().line = to_index(value).value_or(0);
            }
            other_value();
        }
        return true;
    }

    void push(std::optional<uint32_t> frame) {
        if (!frame) text_.fail("a frame's number is not an index");
        if (++depth_ > deepest_stack) text_.fail(too_deep());
        const auto [entry, is_new] = nodes_.try_emplace({node_, *frame}, document_.nodes.size());
        if (is_new) document_.nodes.push_back({node_, *frame});
        node_ = entry->second;
    }

    void advance_to(long double time) {
        if (!track().start) track().start = now_ = time;
        if (time < now_) text_.fail("an event is earlier than the one before it");
        if (time == now_) return;
        track().nodes.push_back(node_);
        track().weights.push_back(time - std::exchange(now_, time));
    }

    void add_event() {
        if (!event_.at || (event_.type != "O" && event_.type != "C")) {
            text_.fail("an event lacks its time, or is neither O nor C");
        }
        advance_to(*event_.at);
        if (event_.type == "O") return push(event_.frame);
        if (node_ == 0 || event_.frame != document_.nodes[node_].frame) {
            text_.fail("an event closes a frame that is not the innermost open one");
        }
        node_ = document_.nodes[node_].caller;
        --depth_;
    }

    void end_track() {
        if (track().start && node_ != 0 && end_ > now_) advance_to(*end_);
        if (track().nodes.size() != track().weights.size()) {
            text_.fail(fmt::format("a profile has {} samples but {} weights", track().nodes.size(),
                                   track().weights.size()));
        }
    }

    Characters& text_;
    Document& document_;
    std::vector<In> path_ = {In::nothing};
    std::string key_;
    absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint32_t> nodes_;
    uint32_t node_ = 0;
    uint32_t depth_ = 0;
    Event event_;
    long double now_ = 0;
    std::optional<long double> end_;
};

}  // namespace

size_t find_start(std::string_view head) {
    for (size_t at = 0; (at = head.find_first_not_of(" \t\n", at)) != head.npos;) {
        if (head[at] == '{') return at;
        at = head.find('\n', at);
    }
    return head.npos;
}

Document parse(Lines& lines) {
    Characters text(lines);
    // The head lacks marks and returns, so it tells the start only by the braces before it.
    const std::string_view above = lines.head().substr(0, find_start(lines.head()));
    for (auto braces = std::ranges::count(above, '{'); !text.has_ended(); text.skip()) {
        if (text.find_text() == '{' && braces-- == 0) break;
        if (text.has_ended()) break;
    }
    Document document;
    Handler handler(text, document);
    const bool is_whole =
        nlohmann::json::sax_parse(Characters::Iterator{.source = &text}, Characters::Iterator(),
                                  &handler, nlohmann::json::input_format_t::json, false);
    if (is_whole && text.find_text() == '{') {
        text.fail("a second JSON document follows the first. Give each as a file of its own");
    }
    return document;
}

}  // namespace sonde::formats::speedscope
