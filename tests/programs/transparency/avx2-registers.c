// build: -O2 -g -mavx2
// Keeps 256-bit values live through a loop of gathers, permutes and raw system calls, and
// does a masked load that straddles an inaccessible page. All lanes must be right.
// Prints "ok".
#include <err.h>
#include <immintrin.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

int main(void) {
    int* page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED && mprotect(page + 1024, 4096, PROT_NONE) == 0);
    for (int i = 0; i < 1024; i++) page[i] = 3 * i;

    __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), sum = _mm256_setzero_si256();
    for (int i = 0; i < 1000; i++) {
        __m256i index = _mm256_add_epi32(lanes, _mm256_set1_epi32(i));
        sum = _mm256_add_epi32(sum, _mm256_i32gather_epi32(page, index, 4));
        long number = SYS_getpid;
        __asm__ volatile("syscall" : "+a"(number), "+x"(sum) : : "rcx", "r11");
    }
    int out[8];
    _mm256_storeu_si256((__m256i*)out, _mm256_permute2x128_si256(sum, sum, 1));
    for (int i = 0; i < 8; i++) CHECK(out[i] == 3 * (499500 + 1000 * (i ^ 4)));

    __m256i first_three = _mm256_cmpgt_epi32(_mm256_set1_epi32(3), lanes);
    _mm256_storeu_si256((__m256i*)out, _mm256_maskload_epi32(page + 1021, first_three));
    for (int i = 0; i < 8; i++) CHECK(out[i] == (i < 3 ? 3 * (1021 + i) : 0));
    puts("ok");
}
