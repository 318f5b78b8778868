// A file as a stream of bytes, or of lines. Nothing in it is trusted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace sonde::formats {

// Told now and then how many of the file's own bytes have been read. `total` is 0 for a pipe.
using Progress = std::function<void(uint64_t done, uint64_t total)>;

// Decompresses what is compressed. All that can fail throws base::Error, naming the file.
class Input {
public:
    // "-" is standard input.
    explicit Input(const std::string& path, Progress progress = {});
    static Input from_bytes(std::string bytes, const std::string& name);
    Input(Input&&) noexcept;
    ~Input();

    const std::string& name() const;
    // The path of a regular file that is not compressed, which can be mapped. Otherwise empty.
    const std::string& plain_path() const;

    // The next `size` bytes, or fewer at the end, without taking them.
    std::string_view peek(size_t size);
    // Takes some bytes: none only at the end. Each view lasts until the next call.
    std::string_view read();
    std::string read_all();

    // Whether a compressed stream stopped before its end.
    bool was_cut() const;

private:
    struct State;
    explicit Input(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
};

// Text as UTF-8, without a byte-order mark or the ends of lines, whatever it was saved as.
class Lines {
public:
    explicit Lines(Input& input);
    ~Lines();

    const std::string& name() const;
    // The first lines, joined by '\n', for telling the format. Call it before `next`. Only a very
    // long line can be there in part.
    std::string_view head();

    // The view lasts until the next call.
    bool next(std::string_view& line);
    size_t number() const;  // Of the last line that `next` gave, from 1.
    // Whether that line ended the input without a newline. If it makes no sense, the file was cut.
    bool is_unfinished() const;

    // In place of `next`, for text whose lines mean nothing: some of it, and none only at the end.
    std::string_view next_piece();

    // Throws base::Error with the file's name, the line's number and this clause.
    [[noreturn]] void fail(std::string_view cause) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace sonde::formats
