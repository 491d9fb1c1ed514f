#include "mock.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../loop.h"

static int64_t unseen_ns, asleep_ns;
static int presents;

void mock_block_unseen(int64_t ns) {
    unseen_ns = ns;
}

void mock_block_asleep(int64_t ns) {
    asleep_ns = ns;
}

int mock_presents(void) {
    return presents;
}

static void block(void) {
    struct timespec length = to_timespec(unseen_ns + asleep_ns);
    if (unseen_ns)
        syscall(SYS_pselect6, 0, NULL, NULL, NULL, &length, NULL);
    else if (asleep_ns)
        nanosleep(&length, NULL);
    unseen_ns = asleep_ns = 0;
}

static unsigned swap(void *display, uintptr_t surface) {
    (void)display, (void)surface;
    block();
    presents++;
    return 1;
}

void glXSwapBuffers(void *display, uintptr_t drawable) {
    swap(display, drawable);
}

void glXDestroyWindow(void *display, uintptr_t drawable) {
    (void)display, (void)drawable;
}

void *glXGetProcAddress(const char *name) {
    return strcmp(name, "glXSwapBuffers") ? NULL : (void *)glXSwapBuffers;
}

unsigned eglSwapBuffers(void *display, uintptr_t surface) {
    return surface && swap(display, surface);
}

unsigned eglDestroySurface(void *display, uintptr_t surface) {
    (void)display, (void)surface;
    return 1;
}

/* Like a real extension, this one is in no symbol table. */
void *eglGetProcAddress(const char *name) {
    return strcmp(name, "eglSwapBuffersWithDamageKHR") ? NULL : (void *)swap;
}

void glFinish(void) {
    block();
}

unsigned glClientWaitSync(void *fence, unsigned flags, uint64_t timeout_ns) {
    (void)fence, (void)flags, (void)timeout_ns;
    block();
    return 1;
}

void glCompileShader(unsigned shader) {
    (void)shader;
    block();
}

void glLinkProgram(unsigned program) {
    (void)program;
    block();
}

void SDL_GL_SwapWindow(uintptr_t window) {
    glXSwapBuffers(NULL, window + 1);
}

void *wl_proxy_marshal_flags(struct mock_proxy *proxy, uint32_t opcode, void *made, uint32_t version, uint32_t flags,
                             ...) {
    (void)proxy, (void)opcode, (void)version, (void)flags;
    return made;
}

double control_step(long a, long b, long c, long d, long e, long f, long g, double p, double q, double r, double s,
                    double t, double u, double v, double w, double x, long double y) {
    const double values[] = {(double)a, (double)b, (double)c, (double)d, (double)e, (double)f, (double)g, p,        q,
                             r,         s,         t,         u,         v,         w,         x,         (double)y};
    double sum = 0;
    for (size_t index = 0; index < sizeof values / sizeof *values; index++)
        sum = 2 * sum + values[index];
    return sum;
}
