// An input is a chain of layers. The first reads the file, and each other decompresses the one
// before it: a pprof file is gzip already, and may have been compressed again.
#include "formats/import/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/import/decoder.h"
#include "formats/import/limits.h"

namespace sonde::formats {
namespace {

constexpr size_t input_piece_size = size_t{256} << 10;
constexpr size_t most_compression_layers = 4;

// What the layers of one input share.
struct InputFile {
    std::string name;
    uint64_t size = 0;  // 0 for a pipe.
    uint64_t bytes_read = 0;
    bool was_cut = false;
};

class InputLayer {
public:
    explicit InputLayer(std::string bytes = {}) : buffer_(std::move(bytes)), end_(buffer_.size()) {}
    virtual ~InputLayer() = default;

    // The bytes that are not yet taken: at least `size`, unless the input ends first.
    std::string_view ahead(size_t size) {
        while (end_ - start_ < size && !has_ended_) {
            buffer_.erase(0, start_);
            end_ -= std::exchange(start_, 0);
            buffer_.resize(std::max(buffer_.size(), end_ + input_piece_size));
            const size_t count = produce({buffer_.data() + end_, input_piece_size});
            end_ += count;
            has_ended_ = count == 0;
        }
        return std::string_view(buffer_).substr(start_, end_ - start_);
    }

    void take(size_t size) {
        start_ += size;
        taken_ += size;
    }
    uint64_t taken() const { return taken_; }

private:
    // Fills the start of `out`, and says how much: nothing only at the end.
    virtual size_t produce(std::span<char> /*out*/) { return 0; }

    std::string buffer_;
    size_t start_ = 0;
    size_t end_ = 0;
    uint64_t taken_ = 0;
    bool has_ended_ = false;
};

class FileLayer final : public InputLayer {
public:
    FileLayer(InputFile& file, base::Descriptor descriptor, Progress progress)
        : file_(file), descriptor_(std::move(descriptor)), progress_(std::move(progress)) {}

private:
    size_t produce(std::span<char> out) override {
        ssize_t count = 0;
        while ((count = ::read(descriptor_.get(), out.data(), out.size())) < 0) {
            if (errno == EINTR) continue;
            base::fail("cannot read {}: {}", file_.name, base::describe_errno(errno));
        }
        file_.bytes_read += count;
        if (progress_) progress_(file_.bytes_read, file_.size);
        return count;
    }

    InputFile& file_;
    base::Descriptor descriptor_;
    Progress progress_;
};

class DecodingLayer final : public InputLayer {
public:
    DecodingLayer(InputFile& file, std::unique_ptr<InputLayer> source,
                  std::unique_ptr<Decoder> decoder)
        : file_(file), source_(std::move(source)), decoder_(std::move(decoder)) {}

private:
    size_t produce(std::span<char> out) override {
        std::span<char> room = out;
        while (room.size() == out.size() && (decoder_ || start_next_member())) {
            std::string_view in = source_->ahead(1);
            const size_t offered = in.size();
            const Decoder::Status status = decoder_->decode(in, room);
            source_->take(offered - in.size());
            if (status == Decoder::Status::damaged) {
                base::fail("cannot read {}: its {} data is damaged at or before offset {}",
                           file_.name, decoder_->format(), source_->taken());
            }
            if (status == Decoder::Status::ended) {
                decoder_.reset();
            } else if (offered == 0 && room.size() == out.size()) {
                file_.was_cut = true;
                break;
            }
        }
        produced_ += out.size() - room.size();
        check_expansion();
        return out.size() - room.size();
    }

    // Tapes and xz pad members with zeros. Anything else is taken for the stump of a member.
    bool start_next_member() {
        for (std::string_view in; (in = source_->ahead(1)).starts_with('\0');) {
            source_->take(std::min(in.find_first_not_of('\0'), in.size()));
        }
        const std::string_view start = source_->ahead(compression_magic_size);
        decoder_ = make_decoder(start);
        if (!decoder_ && !start.empty()) file_.was_cut = true;
        return decoder_ != nullptr;
    }

    void check_expansion() const {
        if (produced_ <= std::max(free_expansion, file_.bytes_read * highest_expansion_ratio)) {
            return;
        }
        base::fail(
            "cannot read {}: it expands past the limit of {} and {} times its size. If it is "
            "genuine, decompress it into a pipe and read that as -",
            file_.name, base::format_bytes(free_expansion), highest_expansion_ratio);
    }

    InputFile& file_;
    std::unique_ptr<InputLayer> source_;
    std::unique_ptr<Decoder> decoder_;
    uint64_t produced_ = 0;
};

}  // namespace

struct Input::State {
    InputFile file;
    std::string plain_path;
    std::unique_ptr<InputLayer> top;

    void add_decoders() {
        for (size_t count = 0; auto decoder = make_decoder(top->ahead(compression_magic_size));) {
            if (++count > most_compression_layers) {
                base::fail("cannot read {}: it is compressed more than {} times over", file.name,
                           most_compression_layers);
            }
            top = std::make_unique<DecodingLayer>(file, std::move(top), std::move(decoder));
            plain_path.clear();
        }
    }
};

Input::Input(const std::string& path, Progress progress) : state_(std::make_unique<State>()) {
    const bool is_standard = path == "-";
    InputFile& file = state_->file;
    file.name = is_standard ? "standard input" : path;
    base::Descriptor descriptor = is_standard
                                      ? base::Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0))
                                      : base::open_for_reading(path);
    struct stat status {};
    if (!descriptor || fstat(descriptor.get(), &status) != 0) {
        base::fail("cannot read {}: {}", file.name, base::describe_errno(errno));
    }
    if (S_ISREG(status.st_mode)) {
        file.size = status.st_size;
        if (!is_standard) state_->plain_path = path;
    }
    state_->top = std::make_unique<FileLayer>(file, std::move(descriptor), std::move(progress));
    state_->add_decoders();
}

Input Input::from_bytes(std::string bytes, const std::string& name) {
    auto state = std::make_unique<State>();
    state->file = {.name = name, .size = bytes.size(), .bytes_read = bytes.size()};
    state->top = std::make_unique<InputLayer>(std::move(bytes));
    state->add_decoders();
    return Input(std::move(state));
}

Input::Input(std::unique_ptr<State> state) : state_(std::move(state)) {}
Input::Input(Input&&) noexcept = default;
Input::~Input() = default;

const std::string& Input::name() const { return state_->file.name; }
const std::string& Input::plain_path() const { return state_->plain_path; }
bool Input::was_cut() const { return state_->file.was_cut; }

std::string_view Input::peek(size_t size) { return state_->top->ahead(size).substr(0, size); }

std::string_view Input::read() {
    const std::string_view bytes = state_->top->ahead(1);
    state_->top->take(bytes.size());
    return bytes;
}

std::string Input::read_all() {
    std::string all;
    all.reserve(state_->file.size);
    for (std::string_view bytes; !(bytes = read()).empty();) all += bytes;
    return all;
}

}  // namespace sonde::formats
