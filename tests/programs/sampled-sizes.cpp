// build: -O2 -g -pthread -fno-builtin -fno-allocation-dce
// Each function allocates 200 MB in all, in its own way. Only `kept` leaves any, and it leaves half.
#include <cstdlib>
#include <new>
#include <thread>

#define WAY(name, size) \
    __attribute__((noipa)) void name() { for (long i = 0; i < 200'000'000 / (size); ++i) {
#define END } }

WAY(tiny, 40) free(malloc(40)); END
WAY(medium, 50'000) free(malloc(50'000)); END
WAY(large, 2'000'000) free(malloc(2'000'000)); END
WAY(zeroed, 1000) free(calloc(10, 100)); END
WAY(aligned, 1024) free(aligned_alloc(64, 1024)); END
WAY(resized, 4000) free(realloc(realloc(malloc(500), 2500), 1000)); END
WAY(resized_array, 4000) free(reallocarray(reallocarray(nullptr, 10, 100), 30, 100)); END
WAY(by_new, 1000) operator delete(operator new(1000)); END
WAY(by_new_array, 1000) operator delete[](operator new[](1000, std::nothrow)); END
__attribute__((noipa)) void in_thread() { for (int n = 0; n < 200; ++n) free(malloc(1000)); }
WAY(in_threads, 200'000) std::thread(in_thread).join(); END
WAY(kept, 2000) malloc(1000), free(malloc(1000)); END

// A sampler with a fixed period would see only one of these.
__attribute__((noipa)) void* first_of_pair() { return static_cast<char*>(malloc(512)) + 1; }
__attribute__((noipa)) void* second_of_pair() { return static_cast<char*>(malloc(512)) + 2; }
WAY(pairs, 512) free((char*)first_of_pair() - 1), free((char*)second_of_pair() - 2); END

int main() {
    std::thread other(by_new);
    tiny(), medium(), large(), zeroed(), aligned(), resized(), resized_array(), by_new_array();
    in_threads(), kept(), pairs();
    other.join();
}
