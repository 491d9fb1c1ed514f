/* Runs a seccomp filter as the kernel would. Safe for any instructions, and in a signal handler. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>

/* Sets of the 32-bit words of a struct seccomp_data, with a bit for each word. */
enum { JD_BPF_ADDRESS_WORDS = 0x000C, JD_BPF_ARGUMENT_WORDS = 0xFFF0 };

/* Whether the filter lets the call through unchanged. A filter that the kernel would reject lets nothing through.
 * Adds the words that the filter read to `words_read`. */
bool jd_bpf_allows(const struct sock_filter *code, uint32_t length, const struct seccomp_data *call,
                   uint32_t *words_read);
