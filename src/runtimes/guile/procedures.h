/* Names the procedure at an address of bytecode. */
#pragma once

#include "runtimes/guile/lines.h"

enum { JD_GUILE_NAME_BYTES = 128 };

struct jd_guile_procedure {
    char name[JD_GUILE_NAME_BYTES];
    struct jd_guile_source source; /* empty for a primitive */
};

enum jd_guile_code {
    JD_GUILE_NO_CODE,
    JD_GUILE_GLUE, /* the VM's own, such as `apply` or the call of a foreign function; stacks leave it out */
    JD_GUILE_PROCEDURE,
};

/* Fills in `procedure` only for JD_GUILE_PROCEDURE. */
enum jd_guile_code jd_guile_describe(struct jd_memory *memory, const struct jd_guile_layout *layout, uint64_t ip,
                                     struct jd_guile_procedure *procedure);

/* The number of the primitive whose stub of bytecode has `ip` in it. It is -1 for other glue, and -2 for no stub. */
int32_t jd_guile_primitive_at(struct jd_memory *memory, uint64_t ip);
