// Raw system calls for code in the target. Unlike libc's, they leave errno alone, are not
// cancellation points and cannot be interposed. A failure is a negative errno value.
#pragma once

#include <sys/syscall.h>

#include <cstdint>
#include <type_traits>

namespace sonde::wire {

template <class Argument>
long as_register(Argument argument) {
    if constexpr (std::is_pointer_v<Argument> || std::is_null_pointer_v<Argument>) {
        return reinterpret_cast<long>(argument);
    } else {
        return static_cast<long>(argument);
    }
}

template <class A = long, class B = long, class C = long, class D = long, class E = long,
          class F = long>
long system_call(long number, A a = 0, B b = 0, C c = 0, D d = 0, E e = 0, F f = 0) {
    const long fourth = as_register(d);
    const long fifth = as_register(e);
    const long sixth = as_register(f);
    const long first = as_register(a);
    const long second = as_register(b);
    const long third = as_register(c);
    register long r10 asm("r10") = fourth;
    register long r8 asm("r8") = fifth;
    register long r9 asm("r9") = sixth;
    asm volatile("syscall"
                 : "+a"(number)
                 : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                 : "rcx", "r11", "memory");
    return number;
}

}  // namespace sonde::wire
