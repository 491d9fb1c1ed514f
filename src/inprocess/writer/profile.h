/* Whether the process's profile runs. It is kept here, since all copies of libjudder must agree on it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "wire/profile.h"

struct jd_profile_core {
    /* These five are as in judder/profile.h, but leave the recorder alone. */
    void (*start)(void);
    int (*stop)(void);
    int (*reset)(void);
    void (*set_rate)(uint32_t hz);
    uint32_t (*rate)(void);

    bool (*is_active)(void);

    /* Tells a recorder that is new to the process whether the profile runs, and if so starts sampling. */
    void (*resend)(void);

    /* Has the recorder write the results, passes them to `take`, and returns what that returns. Waits. */
    int (*read)(int (*take)(const struct jd_results *results, uint32_t room, void *context), void *context);
};

extern const struct jd_profile_core jd_own_profile;

/* In a child after fork, once it has its own segment. */
void jd_profile_follow_fork(void);
