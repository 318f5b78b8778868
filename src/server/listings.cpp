// One function's source, and its instructions.
#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/code_listing.h"
#include "analysis/counts/inlined_code.h"
#include "analysis/function_lines.h"
#include "analysis/line_listing.h"
#include "analysis/source_index.h"
#include "base/error.h"
#include "render/count_text.h"
#include "render/listing_text.h"
#include "server/answers.h"
#include "server/parts.h"
#include "server/source_text.h"

namespace sonde::server {
namespace {

using analysis::CodeCost;
using profile::FileId;
using profile::FunctionId;
using profile::SourceLine;

// A small function can be inlined into thousands.
constexpr size_t most_hosts = 20;
constexpr std::string_view not_a_function = "Only a function has a listing. Group by function.";

// The function that a question names, in a profile to which its code and source can be added.
class Subject {
public:
    Subject(Session& session, const Question& question)
        : query_(without_folding(question.query)),
          selected_(select_stacks(session, query_)),
          id_(checked_id(question, selected_.profile())),
          costs_(selected_.selection().costs(query_.metric)),
          listed_(selected_.shaped->listed(session.opened().places)),
          branches_(selected_.selection()) {}

    FunctionId id() const { return id_; }
    const profile::Profile& code() const { return listed_.code; }
    const analysis::Costs& costs() const { return costs_; }
    const analysis::Branches& branches() const { return branches_; }
    // A sentence on costs that are not exact, or nothing.
    std::string caveat() const {
        return render::describe_placement(selected_.selection(), costs_.placement);
    }
    analysis::Group group() const { return query_.filter.shape.group; }
    // Whether the page has its name. Reading more code can add others.
    bool is_known(FunctionId function) const { return selected_.profile().functions.has(function); }

    // Without `frames`, the function has none of the metric: any that it is in will do.
    void fetch(std::vector<profile::FrameId> frames) {
        if (frames.empty()) {
            frames =
                analysis::PickedCode(code(), analysis::ListingOptions{.id = id_}).frames(code());
            frames.resize(std::min(frames.size(), most_hosts));
        }
        listed_.completer.complete(frames, formats::CodeWanted::whole_functions);
    }

private:
    // Listings count recursion once as it is, and need each address's inlined functions together.
    static Query without_folding(Query query) {
        query.filter.shape.fold_recursion = false;
        return query;
    }

    static FunctionId checked_id(const Question& question, const profile::Profile& profile) {
        if (!question.function || *question.function >= profile.functions.size()) {
            base::fail("'function' must be the index of one of the {} functions",
                       profile.functions.size());
        }
        return FunctionId{*question.function};
    }

    Query query_;
    Selected selected_;
    FunctionId id_;
    analysis::Costs costs_;
    Shaped::Listed& listed_;
    analysis::Branches branches_;
};

struct ListedFile {
    FileId file{};
    std::map<uint32_t, CodeCost> lines;
};

// The costliest file first.
std::vector<ListedFile> list_files(Subject& subject) {
    // No line has more than all of the cost, so none is ranked.
    const analysis::ListingOptions options{.threshold = HUGE_VAL, .id = subject.id()};
    analysis::LineListing first = list_lines(subject.code(), subject.costs(), options);
    if (first.functions.empty()) return {};
    // The function's code tells its last line.
    subject.fetch(std::move(first.frames));
    std::vector<ListedFile> files;
    for (const auto& part : list_lines(subject.code(), subject.costs(), options).functions) {
        ListedFile& listed = files.emplace_back(ListedFile{part.file});
        for (const auto& [line, cost] : part.lines) listed.lines[line.line] = cost;
    }
    return files;
}

// The source's own arcs tell what each line's calls cost, which estimated stacks only approach.
void take_costs_from_arcs(const Selected& exact, const Query& query, FunctionId function,
                          std::vector<ListedFile>& files) {
    const auto graph = analysis::call_graph(exact.selection(), query.metric);
    for (ListedFile& listed : files) {
        for (auto& [number, cost] : listed.lines) cost = {};
    }
    if (graph.positions[function] == analysis::CallGraph::absent) return;
    for (const auto& [line, cost] : analysis::function_lines(exact.selection(), graph, function)) {
        if (line.file == FileId::unknown) continue;
        auto listed = std::ranges::find(files, line.file, &ListedFile::file);
        if (listed == files.end()) listed = files.insert(listed, {line.file});
        listed->lines[line.line] = cost;
    }
}

// The page lists only functions that were called, so each has the user's code that it inlines.
void take_costs_from_counts(const Subject& subject, std::vector<ListedFile>& files) {
    using analysis::context_lines;
    for (ListedFile& listed : files) {
        for (auto& [number, cost] : listed.lines) cost = {};
    }
    for (const auto& [line, cost] : lines_by_host(subject.code(), subject.costs(), subject.id())) {
        if (line.file == FileId::unknown || line.line == 0) continue;
        auto listed = std::ranges::find(files, line.file, &ListedFile::file);
        if (listed == files.end()) listed = files.insert(listed, {line.file});
        listed->lines[line.line] = cost;
        const profile::Function& host = subject.code().functions[subject.id()];
        const uint32_t first = line.file == host.file && line.line >= host.line ? host.line : 1;
        for (uint32_t near = line.line - std::min(context_lines, line.line - first);
             near <= line.line + context_lines; ++near) {
            listed->lines.try_emplace(near);
        }
    }
}

void write_caveat(Reply& reply, const std::string& caveat) {
    if (!caveat.empty()) reply.field("caveat", caveat);
}

void write_jumps(Reply& reply, const analysis::JumpCount& jumps) {
    if (jumps.executed == 0) return;
    reply.key("jumps").object([&] {
        reply.field("executed", jumps.executed);
        reply.field("taken", jumps.taken);
    });
}

void write_file(Reply& reply, const Subject& subject, const formats::SourceFolders& folders,
                const analysis::SourceIndex& sources, ListedFile listed) {
    const auto text_of = [&](uint32_t number) {
        return sources.text({subject.id(), listed.file, number});
    };
    // Lines of context can lie past the end of the file.
    std::erase_if(listed.lines,
                  [&](const auto& row) { return row.second.total == 0 && !text_of(row.first); });
    const auto with_text =
        std::ranges::count_if(listed.lines, [&](auto& row) { return !!text_of(row.first); });
    const bool lacks_text = with_text == 0 || with_text != std::ssize(listed.lines);
    const InUnit in_unit(subject.costs().measure);
    reply.field("file", base::index(listed.file));
    reply.field("note", source_note(subject.code(), folders, sources, {subject.id(), listed.file},
                                    with_text != 0, lacks_text));
    reply.key("lines").objects(listed.lines, [&](const auto& row) {
        reply.field("line", row.first);
        write_source_text(reply, text_of(row.first));
        reply.field("self", in_unit(row.second.self));
        reply.field("total", in_unit(row.second.total));
        write_jumps(reply,
                    subject.branches().on_hosts_line({subject.id(), listed.file, row.first}));
    });
}

void write_lack_of_lines(Reply& reply, std::string_view note) {
    reply.objects(std::span(&note, 1), [&](std::string_view text) {
        reply.field("file", base::index(FileId::unknown));
        reply.field("note", text);
        reply.key("lines").array(std::span<const uint32_t>());
    });
}

std::vector<analysis::ListedFunction> list_hosts(Subject& subject) {
    const analysis::ListingOptions options{.limit = most_hosts, .id = subject.id()};
    std::vector<profile::FrameId> frames;
    for (const auto& host : list_code(subject.code(), subject.costs(), options).functions) {
        frames.insert(frames.end(), host.frames.begin(), host.frames.end());
    }
    const bool has_cost = !frames.empty();
    subject.fetch(std::move(frames));
    auto hosts = list_code(subject.code(), subject.costs(), options).functions;
    // Whether a copy without cost is here depends on what was asked before.
    std::erase_if(hosts, [&](const analysis::ListedFunction& host) {
        return !subject.is_known(host.function) || (has_cost && host.frames.empty());
    });
    return hosts;
}

void write_instruction(Reply& reply, const Subject& subject, const analysis::SourceIndex& sources,
                       const analysis::ListedInstruction& each, const InUnit& in_unit) {
    const profile::Profile& code = subject.code();
    const SourceLine& line = each.lines.front();
    // Only instructions that have one are listed.
    const SourceLine& outer = *std::ranges::find(each.lines.rbegin(), each.lines.rend(),
                                                 subject.id(), &SourceLine::function);
    reply.field("address", fmt::format("{:x}", each.address()));
    reply.field("text", each.row->text);
    reply.field("target", render::target_name(code, each, /*is_short=*/true));
    reply.field("isTarget", each.is_target);
    write_source_line(reply.key("source"), code, sources, line);
    reply.key("outer").object([&] {
        reply.field("file", code.files[outer.file]);
        reply.field("line", outer.line);
    });
    reply.field("self", in_unit(each.cost.self));
    reply.field("total", in_unit(each.cost.total));
    write_jumps(reply, subject.branches().at(each.block->module, each.offset()));
}

}  // namespace

void answer_listing(Session& session, const Question& question, Reply& reply) {
    Subject subject(session, question);
    const bool has_lines =
        subject.group() == analysis::Group::function || subject.group() == analysis::Group::line;
    std::vector<ListedFile> files;
    if (has_lines) files = list_files(subject);
    if (!files.empty() && subject.code().run.is_counted &&
        subject.group() == analysis::Group::function) {
        take_costs_from_counts(subject, files);
    }
    if (session.opened().shown.profile.import.callers == profile::Callers::arcs) {
        const Selected exact = select_most_exact(session, question.query);
        if (exact.profile().import.callers == profile::Callers::arcs) {
            take_costs_from_arcs(exact, question.query, subject.id(), files);
        }
    }
    const analysis::SourceIndex sources(subject.code());
    reply.object([&] {
        write_measure(reply.key("measure"), subject.costs().measure);
        write_caveat(reply, subject.caveat());
        reply.key("files");
        if (files.empty()) {
            return write_lack_of_lines(
                reply, !has_lines ? not_a_function
                                  : "This code has no source lines. Build it with -g, or install "
                                    "its debug symbols, and record again.");
        }
        reply.objects(files, [&](const ListedFile& listed) {
            write_file(reply, subject, session.opened().places.folders, sources, listed);
        });
    });
}

void answer_assembly(Session& session, const Question& question, Reply& reply) {
    Subject subject(session, question);
    const analysis::Measure& measure = subject.costs().measure;
    std::vector<analysis::ListedFunction> hosts;
    std::string note(not_a_function);
    if (subject.group() == analysis::Group::function) {
        hosts = list_hosts(subject);
        if (hosts.empty()) hosts.push_back({subject.id()});
        note.clear();
        for (const analysis::ListedFunction& host : hosts) {
            if (note.empty()) note = render::describe_missing_code(subject.code(), host, measure);
        }
        std::erase_if(hosts, [](const auto& host) { return host.instructions.empty(); });
    }
    const analysis::SourceIndex sources(subject.code());
    const InUnit in_unit(measure);
    reply.object([&] {
        write_measure(reply.key("measure"), measure);
        write_caveat(reply, subject.caveat());
        reply.field("note", note);
        reply.key("parts").objects(hosts, [&](const analysis::ListedFunction& host) {
            reply.field("function", base::index(host.function));
            reply.key("instructions").objects(host.instructions, [&](const auto& each) {
                write_instruction(reply, subject, sources, each, in_unit);
            });
        });
    });
}

}  // namespace sonde::server
