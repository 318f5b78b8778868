// build: -std=c++17 -O0 -g -w -fno-builtin
// Each way to release a block with the wrong function, size or alignment.
#include "scenarios.h"

#include <malloc.h>

#include <memory>
#include <new>
#include <string>
#include <vector>

using std::align_val_t;

struct Base {
    long first;
};

struct Derived : Base {
    long more[4];
};

struct Destructed {
    ~Destructed() {}
    long value;
};

struct alignas(128) Wide {
    char bytes[128];
};

SCENARIO(matching_forms) {
    delete new int;
    delete[] new Destructed[3];
    delete new (std::nothrow) Derived;
    delete[] new (std::nothrow) char[0];
    delete new Wide;
    delete[] new Wide[2];
    operator delete(operator new(24), std::nothrow);
    operator delete[](operator new[](24), 24);
    operator delete(operator new(24, align_val_t(64), std::nothrow), align_val_t(64));
    operator delete[](operator new[](24, align_val_t(64)), 24, align_val_t(64));
    delete static_cast<Derived*>(nullptr);
    operator delete(nullptr, 8);
}

SCENARIO(wrong_families) {
    char* block = new char[10];  // @array
    free(block);                 // <- Mismatched free(); 0 bytes inside a block of size 10 alloc'd; @array
    READ(char, block);           // <- Invalid read of size 1; of size 10 free'd
    free(new int);               // <- Mismatched free(); 0 bytes inside a block of size 4
    operator delete(malloc(5));  // <- Mismatched free(); of size 5
    operator delete[](malloc(6));          // <- Mismatched free(); of size 6
    operator delete(operator new[](7));    // <- Mismatched free(); of size 7
    operator delete[](operator new(9));    // <- Mismatched free(); of size 9
    delete new int[3];                     // <- Mismatched free(); of size 12
    free(new (std::nothrow) long);         // <- Mismatched free(); of size 8
    free(new Wide);                        // <- Mismatched free(); of size 128
    free(realloc(new char[11], 20));       // <- Mismatched free(); of size 11
}

SCENARIO(array_with_a_count) {
    delete new Destructed[3];  // <- Invalid free(); 8 bytes inside a block of size 32
}

SCENARIO(double_delete) {
    auto* object = new Derived;
    delete object;
    delete object;  // <- Invalid free(); 0 bytes inside a block of size 40 free'd
}

SCENARIO(wrong_sizes) {
    NOT_FOR_PEER;
    Base* object = new Derived;
    delete object;                              // <- Mismatched; size*8; of size 40
    operator delete[](operator new[](24), 25);  // <- Mismatched; size*25; of size 24
}

SCENARIO(wrong_alignments) {
    NOT_FOR_PEER;
    operator delete(operator new(8, align_val_t(64)), align_val_t(32));  // <- Mismatched; alignment
    operator delete(operator new(8, align_val_t(64)));                   // <- Mismatched; alignment
    operator delete[](operator new[](8), align_val_t(64));               // <- Mismatched; alignment
    void* block = nullptr;
    EQUAL(posix_memalign(&block, HIDE(24), 8), EINVAL);  // <- Invalid alignment; 24
    free(memalign(HIDE(48), 8));                         // <- Invalid alignment; 48
}

SCENARIO(failed_new) {
    NOT_FOR_PEER;
    CHECK(!new (std::nothrow) char[HIDE(1L << 60)]);
    static int handled;
    std::set_new_handler([] { handled++, std::set_new_handler(nullptr); });
    try {
        sink = (long)new char[HIDE(1L << 60)];
    } catch (const std::bad_alloc&) {
        handled++;
    }
    EQUAL(handled, 2);
}

SCENARIO(containers) {
    std::vector<int> numbers(4);
    const int& first = numbers[0];
    numbers.push_back(1);  // @grew
    sink = first;          // <- Invalid read of size 4; 0 bytes inside a block of size 16 free'd; @grew
    sink = numbers[8];     // <- Invalid read of size 4; 0 bytes after a block of size 32
    const char* text = std::string(30, 'x').c_str();
    sink = *text;  // <- Invalid read of size 1; 0 bytes inside a block of size 31 free'd
}
