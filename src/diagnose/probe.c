/* Linked into a program that is built for a diagnosis, to find the loop or the recursion that it is stuck in.
 *
 * The compiler calls __sanitizer_cov_trace_pc at the start of each basic block. Once the program has used half of its
 * budget of time or memory, the blocks are counted. When the budget is spent, those that repeat in the outermost
 * active call are printed, since the loop that never ends is the outermost one that still turns.
 *
 * This file is compiled as C and as C++, and itself without instrumentation. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#ifdef __cplusplus
extern "C" {
#endif

void __sanitizer_print_stack_trace(void);
void __sanitizer_symbolize_pc(void *address, const char *format, char *text, size_t size);
void __sanitizer_cov_trace_pc(void);

enum { SLOTS = 1 << 14, BLOCKS_BETWEEN_CHECKS = 512 };

static struct {
    void *address;
    uintptr_t frame;
    int repeats;
} blocks[SLOTS];
static unsigned long steps;
static uintptr_t first_frame;
static int is_counting;

static double budget(const char *name) {
    const char *text = getenv(name);
    return text ? strtod(text, NULL) : 1e18;
}

static void stop(const char *reason) {
    uintptr_t outermost = 0;
    for (int slot = 0; slot < SLOTS; slot++) {
        if (blocks[slot].repeats && blocks[slot].frame > outermost) {
            outermost = blocks[slot].frame;
        }
    }
    fprintf(stderr, "\nERROR: Probe: %s\n", reason);
    for (int slot = 0; slot < SLOTS; slot++) {
        if (blocks[slot].repeats && blocks[slot].frame == outermost) {
            char place[512];
            __sanitizer_symbolize_pc(blocks[slot].address, "(%m+%o)", place, sizeof place);
            fprintf(stderr, "repeats %s\n", place);
        }
    }
    fflush(stderr);
    __sanitizer_print_stack_trace();
    _Exit(1);
}

static void check_budget(uintptr_t frame) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double milliseconds = 1e3 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                          1e-3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    double time_spent = milliseconds / budget("PROBE_MILLISECONDS");
    double memory_spent = (double)usage.ru_maxrss / budget("PROBE_KIB");
    double stack_kib = frame < first_frame ? (double)(first_frame - frame) / 1024 : 0;
    if (time_spent >= 1 || memory_spent >= 1) {
        stop(stack_kib > (double)usage.ru_maxrss / 4 ? "stack" : time_spent >= 1 ? "time" : "memory");
    }
    is_counting = time_spent >= 0.5 || memory_spent >= 0.5;
}

void __sanitizer_cov_trace_pc(void) {
    /* The caller is built without optimisation, so it has a frame pointer. */
    uintptr_t frame = (uintptr_t)__builtin_frame_address(1);
    void *address = __builtin_return_address(0);
    if (steps++ % BLOCKS_BETWEEN_CHECKS == 0) {
        first_frame = first_frame ? first_frame : frame;
        check_budget(frame);
    }
    if (is_counting) {
        size_t slot = (uintptr_t)address / 4 % SLOTS;
        if (frame > blocks[slot].frame || (frame == blocks[slot].frame && address != blocks[slot].address)) {
            blocks[slot].address = address;
            blocks[slot].frame = frame;
            blocks[slot].repeats = 0;
        } else if (frame == blocks[slot].frame) {
            blocks[slot].repeats = 1;
        }
    }
}

#ifdef __cplusplus
}
#endif
