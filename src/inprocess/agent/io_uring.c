#include "inprocess/agent/io_uring.h"

#include "inprocess/writer/sampler.h"

/* The hook's argument is the number of completions to wait for. */
static uintptr_t with_no_samples(const struct jd_call *call) {
    if (call->hook->argument >= 0 && !(unsigned)call->arguments[call->hook->argument])
        return jd_call_real(call);
    struct jd_sampler_pause pause = jd_sampler_pause();
    uintptr_t result = jd_call_real(call);
    jd_sampler_unpause(&pause);
    return result;
}

const struct jd_hook JD_IO_URING_HOOKS[] = {
    {"__io_uring_get_cqe", with_no_samples, .argument = 3},
    {"io_uring_enter", with_no_samples, .argument = 2},
    {"io_uring_enter2", with_no_samples, .argument = 2},
    {"io_uring_submit_and_wait", with_no_samples, .argument = 1},
    {"io_uring_submit_and_wait_min_timeout", with_no_samples, .argument = 2},
    {"io_uring_submit_and_wait_reg", with_no_samples, .argument = 2},
    {"io_uring_submit_and_wait_timeout", with_no_samples, .argument = 2},
    {"io_uring_wait_cqe_timeout", with_no_samples, .argument = -1},
    {"io_uring_wait_cqes", with_no_samples, .argument = 2},
    {"io_uring_wait_cqes_min_timeout", with_no_samples, .argument = 2},
    {0},
};
