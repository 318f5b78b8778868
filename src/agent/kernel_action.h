// sigaction for glibc's own signals, where glibc is too old to export __libc_sigaction.
#pragma once

#include <csignal>

namespace sonde::agent {

// As sigaction, but a failure is a negative error number, and errno is left alone.
int set_kernel_action(int number, const struct sigaction* action, struct sigaction* old);

}  // namespace sonde::agent
