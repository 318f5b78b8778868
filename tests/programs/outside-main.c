// build: -O0 -g
// plugin: -O0 -g -shared -fPIC -DPLUGIN
// Allocates at every stage before and after main. Link the program with its plugin.
#include <stdlib.h>

static void* volatile block;

#ifdef PLUGIN
__attribute__((constructor)) static void library_start(void) { block = malloc(2); }
__attribute__((destructor)) static void library_end(void) {
    free(block);
    block = malloc(6);
}
#else
static void before_libraries(void) { block = malloc(1); }
__attribute__((used, section(".preinit_array"))) static void (*first)(void) = before_libraries;
__attribute__((constructor)) static void program_start(void) { block = malloc(3); }
static void exit_handler(void) { block = malloc(4); }
__attribute__((destructor)) static void program_end(void) { block = malloc(5); }

int main(void) { return atexit(exit_handler); }
#endif
