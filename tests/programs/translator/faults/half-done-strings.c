// build: -O1 -fno-pie -no-pie
// A repeated string instruction faults with its registers saying how far it came.
#include "faults.h"

FAULT("stos", "mov $forbidden-40, %edi; mov $100, %ecx; rep stosq");
FAULT("movs, source", "mov $forbidden-24, %esi; mov $writable, %edi; mov $9, %ecx; rep movsq");
FAULT("movs, target", "mov $stack_page, %esi; mov $forbidden-7, %edi; mov $9, %ecx; rep movsb");
FAULT("backwards", "std; mov $stack_page+20, %edi; mov $50, %ecx; rep stosl");
FAULT("lods", "mov $forbidden-6, %esi; mov $50, %ecx; rep lodsw");
FAULT("scas", "mov $forbidden-30, %edi; mov $-1, %rcx; repne scasb");
FAULT("cmps", "mov $forbidden-30, %edi; mov $writable, %esi; mov $99, %ecx; repe cmpsb");
FAULT("at once", "mov $hole, %edi; mov $5, %ecx; rep stosb");
FAULT("no iterations", "mov $hole, %edi; mov $0, %ecx; rep stosb");
FAULT("not repeated", "mov $writable, %esi; mov $hole, %edi; movsq");
FAULT("32-bit addresses", "mov $forbidden-8, %edi; mov $20, %ecx; addr32 rep stosb");
