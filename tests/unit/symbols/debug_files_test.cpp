#include <arpa/inet.h>
#include <sys/socket.h>

#include <atomic>
#include <thread>

#include "unit/symbols/workshop.h"

namespace sonde::symbols {
namespace {

using namespace std::chrono_literals;

class DebugFiles : public Workshop {
protected:
    // Leaves a stripped "app", its "app.debug", and the "other.debug" of another build.
    void build(const std::string& flags = "") {
        run(
            fmt::format("g++ -O2 -g {0} app.cpp -o app && g++ -g {0} app.cpp -o other && "
                        "objcopy --only-keep-debug --compress-debug-sections app app.debug && "
                        "objcopy --only-keep-debug other other.debug && strip app",
                        flags));
    }

    void expect_no_names(std::string_view problem) {
        const Survey found = survey();
        EXPECT_EQ(found.level, SymbolLevel::exported);
        EXPECT_THAT(found.symbols, Not(Contains("main")));
        EXPECT_THAT(found.problem, HasSubstr(problem));
    }
};

TEST_F(DebugFiles, ByBuildId) {
    build();
    const std::string id = open()->build_id();
    const std::string place =
        fmt::format("debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2));
    run("install -D app.debug " + place);
    expect_full_answers(survey());
    run("cp other.debug " + place);
    expect_no_names("from another build");
    run("head -c 500 app.debug >" + place);
    expect_no_names("damaged");
}

TEST_F(DebugFiles, ByLink) {
    for (const char* flags : {"-Wl,--build-id", "-Wl,--build-id=none"}) {
        build(flags);
        run("objcopy --add-gnu-debuglink=app.debug app && mv app.debug kept");
        for (const std::string& place :
             {path("app.debug"), path(".debug/app.debug"), path("debug") + path("app.debug")}) {
            run("install -D kept " + place);
            expect_full_answers(survey());
            run("cp other.debug " + place);
            expect_no_names("from another build");
            run("rm " + place);
        }
    }
}

TEST_F(DebugFiles, ARewrittenOneIsNoticed) {
    build();
    run("objcopy --add-gnu-debuglink=app.debug app");
    const uint64_t main = address_of("main", "app.debug");
    Symbolizer symbolizer(open(), search);
    run("cat other.debug >app.debug");
    EXPECT_FALSE(symbolizer.resolve(main).back().is_named);
    EXPECT_THAT(symbolizer.problem(), HasSubstr("debug file was overwritten"));
}

TEST_F(DebugFiles, MiniDebugInfo) {
    build();
    run("strip --strip-debug app.debug && xz app.debug && objcopy --add-section "
        ".gnu_debugdata=app.debug.xz app");
    const Survey found = survey();
    EXPECT_THAT(found.chains, Contains("work(long)"));
    EXPECT_EQ(found.level, SymbolLevel::functions);
}

TEST_F(DebugFiles, SplitUnitsMustBeOfTheSameBuild) {
    run("mkdir out && cd out && g++ -O2 -g -gsplit-dwarf -c ../app.cpp && g++ app.o -o app && mv "
        "app app.dwo ..");
    expect_full_answers(survey());
    run("rm app.dwo");
    EXPECT_THAT(survey().problem, HasSubstr("out/app.dwo is missing"));
    run("cd out && g++ -g -gsplit-dwarf -c ../app.cpp");
    const Survey found = survey();
    EXPECT_THAT(found.problem, HasSubstr("from another build"));
    EXPECT_THAT(found.chains, Contains("work(long) app.cpp:21"));
}

TEST_F(DebugFiles, AMissingSupplementIsReported) {
    if (!has("dwz")) GTEST_SKIP() << "dwz is not installed";
    run("g++ -O2 -g app.cpp -o app && cp app twin && dwz -m shared app twin && rm shared");
    const Survey found = survey();
    EXPECT_THAT(found.problem, HasSubstr("shared is missing"));
    EXPECT_THAT(found.chains, Contains("work(long) app.cpp:21"));
}

// A debuginfod server on the loopback interface that gives one reply, or none, to every request.
class MockServer {
public:
    MockServer(std::string reply, const std::string& cache) : reply_(std::move(reply)) {
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        auto* generic = reinterpret_cast<sockaddr*>(&address);
        if (::bind(listener_.get(), generic, size) != 0 || ::listen(listener_.get(), 4) != 0 ||
            ::getsockname(listener_.get(), generic, &size) != 0) {
            base::fail("cannot listen on the loopback interface");
        }
        ::setenv("DEBUGINFOD_URLS",
                 fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port)).c_str(), 1);
        ::setenv("DEBUGINFOD_CACHE_PATH", cache.c_str(), 1);
        ::setenv("no_proxy", "127.0.0.1", 1);
        thread_ = std::thread([this] { serve(); });
    }
    ~MockServer() {
        ::unsetenv("DEBUGINFOD_URLS");
        ::shutdown(listener_.get(), SHUT_RDWR);
        thread_.join();
    }

    std::atomic<int> requests = 0;

private:
    void serve() {
        std::vector<base::Descriptor> clients;
        while (clients.emplace_back(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC))) {
            std::array<char, 4096> request{};
            if (::read(clients.back().get(), request.data(), request.size()) > 0) ++requests;
            ::send(clients.back().get(), reply_.data(), reply_.size(), MSG_NOSIGNAL);
        }
    }

    std::string reply_;
    base::Descriptor listener_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    std::thread thread_;
};

std::string reply_with(const std::string& body, int status = 200) {
    return fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n\r\n{}", status, body.size(), body);
}

TEST_F(DebugFiles, DownloadsOnlyWhatIsMissing) {
    build();
    const MockServer server(reply_with(read("app.debug")), path("cache"));
    EXPECT_EQ(survey("other").level, SymbolLevel::lines);
    EXPECT_EQ(server.requests, 0);
    expect_full_answers(survey());
    EXPECT_EQ(server.requests, 1);
}

TEST_F(DebugFiles, AWrongDownloadIsRefused) {
    build();
    const MockServer server(reply_with(read("other.debug")), path("cache"));
    expect_no_names("from another build");
}

TEST_F(DebugFiles, AServerWithoutTheFileIsNoProblem) {
    build();
    const MockServer server(reply_with("", 404), path("cache"));
    EXPECT_EQ(survey().problem, "");
    EXPECT_EQ(server.requests, 1);
}

TEST_F(DebugFiles, TheTimeLimitIsShared) {
    build();
    const MockServer server("", path("cache"));
    search.download_limit = 200ms;
    expect_no_names("time limit");
    EXPECT_EQ(search.download_limit, 0ms);
    expect_no_names("time limit");
    EXPECT_LE(server.requests, 1);
}

TEST_F(DebugFiles, ProgressCanGiveUpAndTheNextRunTriesAgain) {
    build();
    std::string message;
    search.progress = [&](std::string_view text) {
        message = text;
        return false;
    };
    {
        const MockServer silent("", path("cache"));
        expect_no_names("given up");
    }
    EXPECT_EQ(message, "downloading debug information for app");
    search.progress = nullptr;
    const MockServer server(reply_with(read("app.debug")), path("cache"));
    expect_full_answers(survey());
}

}  // namespace
}  // namespace sonde::symbols
