// The answer for the page of errors.
#include "analysis/errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/source_index.h"
#include "render/check/phrases.h"
#include "render/text.h"
#include "server/answers.h"
#include "server/parts.h"
#include "server/source_text.h"

namespace sonde::server {
namespace {

constexpr size_t most_listed_errors = 2000;
constexpr uint32_t lines_around_error = 3;

// Writes stacks, and remembers the user's lines in them.
class ErrorStacks {
public:
    explicit ErrorStacks(const analysis::Origins& origins) : origins_(origins) {}

    void write(Reply& reply, profile::StackId stack) {
        const auto lines = analysis::program_stack(origins_.profile(), stack);
        want(stack);
        write_places(reply.key("stack"), lines);
    }

    void want(profile::StackId stack) {
        const profile::Profile& profile = origins_.profile();
        for (analysis::StackLines walk(profile, stack); !walk.is_done(); walk.step()) {
            const profile::SourceLine& line = walk.line();
            if (origins_.is_own(line) && wanted_[line.file].emplace(line.line, line).second) {
                frames_.push_back(profile.stacks[walk.stack()].frame);
            }
        }
    }

    const std::vector<profile::FrameId>& frames() const { return frames_; }

    void write_sources(Reply& reply, const profile::Profile& code,
                       const formats::SourceFolders& folders) const {
        const analysis::SourceIndex sources(code);
        reply.objects(wanted_, [&](const auto& file) {
            std::map<uint32_t, std::string_view> texts;
            bool lacks_text = false;
            for (auto [number, line] : file.second) {
                lacks_text |= !sources.text(line);
                line.line = number - std::min(number - 1, lines_around_error);
                for (; line.line <= uint64_t{number} + lines_around_error && line.line != 0;
                     ++line.line) {
                    if (const auto text = sources.text(line)) texts.emplace(line.line, *text);
                }
            }
            reply.field("file", base::index(file.first));
            reply.field("note", source_note(code, folders, sources, file.second.begin()->second,
                                            !texts.empty(), lacks_text));
            reply.key("lines").objects(texts, [&](const auto& row) {
                reply.field("line", row.first);
                write_source_text(reply, row.second);
            });
        });
    }

private:
    const analysis::Origins& origins_;
    std::map<profile::FileId, std::map<uint32_t, profile::SourceLine>> wanted_;
    std::vector<profile::FrameId> frames_;
};

void write_error(Reply& reply, ErrorStacks& stacks, const analysis::DistinctError& error) {
    const profile::Error& first = error.first();
    reply.field("kind", first.kind);
    reply.field("text", first.text);
    reply.field("count", error.count);
    reply.key("occasions").objects(error.rows, [&](const profile::Error* row) {
        reply.field("thread", base::index(row->thread));
        reply.field("time", row->time);
        reply.field("count", row->count);
    });
    stacks.write(reply, first.stack);
    reply.key("related").objects(first.related, [&](const profile::Error::Related& related) {
        reply.field("text", related.text);
        stacks.write(reply, related.stack);
    });
}

std::vector<std::string> notes_on_errors(const analysis::Selection& selection,
                                         std::span<const analysis::DistinctError> errors) {
    const profile::Run& run = selection.profile().run;
    const analysis::CheckSums sums = analysis::check_sums(selection);
    std::vector<std::string> notes;
    if (errors.size() > most_listed_errors) {
        notes.push_back(
            fmt::format("{} later errors are left out: `sonde report --view errors "
                        "--limit all` lists them.",
                        errors.size() - most_listed_errors));
    }
    if (sums.unlisted_errors != 0) {
        notes.push_back(
            fmt::format("{} errors came after too many different ones, and were only "
                        "counted.",
                        sums.unlisted_errors));
    }
    if (analysis::has_unexplained_crash(selection)) {
        notes.push_back(render::blind_spots(run.checks_definedness));
    } else if (!run.checks_definedness) {
        notes.emplace_back("Uninitialised values were not checked.");
    }
    for (const profile::SuppressionUse& use : sums.suppressions) {
        notes.push_back(
            fmt::format("The suppression {} ({}:{}) was used {}.", use.name, use.file, use.line,
                        render::format_plural(static_cast<int64_t>(use.count), "time")));
    }
    return notes;
}

}  // namespace

void answer_errors(Session& session, const Question& question, Reply& reply) {
    const Selected selected = select_stacks(session, question.query);
    const analysis::Selection& selection = selected.selection();
    const std::vector<analysis::DistinctError> errors = analysis::distinct_errors(selection);
    ErrorStacks stacks(selected.shaped->origins());
    reply.object([&] {
        reply.key("notes").array(notes_on_errors(selection, errors));
        reply.key("errors").objects(
            std::span(errors).first(std::min(errors.size(), most_listed_errors)),
            [&](const analysis::DistinctError& error) { write_error(reply, stacks, error); });
        reply.key("descriptors")
            .objects(analysis::unclosed_descriptors(selection), [&](const auto* row) {
                reply.field("process", base::index(row->process));
                reply.field("time", row->time);
                reply.field("number", row->number);
                reply.field("name", row->name);
                stacks.write(reply, row->stack);
            });
        if (!question.has_source) return reply.key("sources").array(std::vector<int>());
        const formats::ListingPlaces& places = session.opened().places;
        Shaped::Listed& listed = selected.shaped->listed(places);
        for (const profile::LeakRow& row : selection.scans().rows) {
            if (row.kind == profile::LeakKind::definite ||
                row.kind == profile::LeakKind::possible) {
                stacks.want(selected.profile().heap_sites[row.site].stack);
            }
        }
        listed.completer.complete(stacks.frames(), formats::CodeWanted::none);
        stacks.write_sources(reply.key("sources"), listed.code, places.folders);
    });
}

}  // namespace sonde::server
