/* A profile's results, in memory of their own: the library does not call the program's allocator. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "inprocess/client/link.h"
#include "inprocess/client/profile.h"

/* The rows, the pointers to them and a copy of the recorder's answer follow it. */
struct reading {
    struct jd_profile profile;
    size_t size;
    struct jd_profile_function rows[];
};

static int copy_results(const struct jd_results *shared, uint32_t room, void *profile) {
    struct jd_results head = *shared;
    if (head.size > room || head.size <= sizeof head + (uint64_t)head.row_count * sizeof *head.rows)
        return -ENOMEM;
    size_t pointers_offset = sizeof(struct reading) + head.row_count * sizeof(struct jd_profile_function);
    size_t copy_offset = pointers_offset + head.row_count * sizeof(uint64_t);
    size_t size = copy_offset + head.size;
    struct reading *reading = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reading == MAP_FAILED)
        return -ENOMEM;
    const struct jd_profile_function **pointers = (void *)((char *)reading + pointers_offset);
    const struct jd_results *copy = memcpy((char *)reading + copy_offset, shared, head.size - 1);
    const char *text = (const char *)copy;
    for (uint32_t index = 0; index < head.row_count; index++) {
        const struct jd_result_row *row = &copy->rows[index];
        reading->rows[index] = (struct jd_profile_function){row->name < head.size ? text + row->name : "",
                                                            row->file < head.size ? text + row->file : "",
                                                            row->line,
                                                            row->calls_status,
                                                            row->self_ns,
                                                            row->total_ns,
                                                            row->samples,
                                                            row->calls};
        pointers[index] = &reading->rows[index];
    }
    int64_t sampled_ns = head.cpu_ns + head.counting_ns;
    reading->size = size;
    reading->profile = (struct jd_profile){
        .functions = pointers,
        .function_count = head.row_count,
        .functions_left_out = head.rows_left_out,
        .wall_ns = head.wall_ns,
        .cpu_ns = head.cpu_ns,
        .counting_ns = head.counting_ns,
        .samples = head.samples,
        .sample_hz = sampled_ns > 0 ? (double)head.samples * 1e9 / (double)sampled_ns : 0,
        .calls_lost = head.calls_lost,
    };
    *(struct jd_profile **)profile = &reading->profile;
    return 0;
}

int jd_profile_read(struct jd_profile **profile) {
    if (!profile)
        return -EINVAL;
    *profile = NULL;
    int saved = errno;
    int result = jd_profile_find_recorder();
    if (!result)
        result = jd_core()->profile->read(copy_results, profile);
    errno = saved;
    return result;
}

void jd_profile_free(struct jd_profile *profile) {
    if (profile)
        munmap(profile, ((struct reading *)profile)->size);
}

const struct jd_profile_function *jd_profile_find(const struct jd_profile *profile, const char *name) {
    for (uint32_t index = 0; profile && name && index < profile->function_count; index++)
        if (!strcmp(profile->functions[index]->name, name))
            return profile->functions[index];
    return NULL;
}

/* A name may come from a script, and must not steer the terminal. */
static void print_text(FILE *out, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool is_high_control = at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0;
        fputc(*at < ' ' || *at == 0x7F || is_high_control ? '?' : *at, out);
        at += is_high_control;
    }
}

static void print_row(FILE *out, const struct jd_profile_function *row, int64_t cpu_ns) {
    fprintf(out, "%5.1f%% %9.3f %9.3f %8" PRIu64 " ", cpu_ns ? 100.0 * (double)row->self_ns / (double)cpu_ns : 0,
            (double)row->self_ns / 1e9, (double)row->total_ns / 1e9, row->samples);
    if (row->calls_status == JD_CALLS_COUNTED)
        fprintf(out, "%12" PRIu64 "  ", row->calls);
    else
        fprintf(out, "%12s  ", row->calls_status == JD_CALLS_BEFORE_START ? "earlier" : "-");
    print_text(out, row->name);
    if (row->file[0]) {
        const char *slash = strrchr(row->file, '/');
        fputs("  ", out);
        print_text(out, slash ? slash + 1 : row->file);
        if (row->line)
            fprintf(out, ":%" PRIu32, row->line);
    }
    fputc('\n', out);
}

static void print_table(FILE *out, const struct jd_profile *profile) {
    uint32_t statuses = 0;
    fprintf(out, "%6s %9s %9s %8s %12s  %s\n", "self", "self s", "total s", "samples", "calls", "function");
    for (uint32_t index = 0; index < profile->function_count; index++) {
        print_row(out, profile->functions[index], profile->cpu_ns);
        statuses |= 1u << profile->functions[index]->calls_status % 32;
    }
    if (profile->functions_left_out)
        fprintf(out, "and %" PRIu32 " more functions\n", profile->functions_left_out);
    fprintf(out, "%.3f s of CPU in %.3f s; %" PRIu64 " samples at %.0f Hz\n", (double)profile->cpu_ns / 1e9,
            (double)profile->wall_ns / 1e9, profile->samples, profile->sample_hz);
    if (profile->counting_ns)
        fprintf(out, "Counting calls took %.3f s more\n", (double)profile->counting_ns / 1e9);
    if (statuses & 1u << JD_CALLS_BEFORE_START)
        fputs("earlier: on the stack before the start\n", out);
    if (statuses & 1u << JD_CALLS_NOT_INSTRUMENTED)
        fputs("-: not instrumented\n", out);
    if (profile->calls_lost)
        fputs("Some calls could not be counted, so counts may be too low\n", out);
}

int jd_profile_print(FILE *out) {
    struct jd_profile *profile = NULL;
    int result = out ? jd_profile_read(&profile) : -EINVAL;
    if (result)
        return result;
    int saved = errno;
    int cancel_state; /* a thread that was cancelled in the middle would leave the stream locked */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    flockfile(out);
    print_table(out, profile);
    result = fflush(out) || ferror(out) ? -EIO : 0;
    funlockfile(out);
    jd_profile_free(profile);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
    return result;
}
