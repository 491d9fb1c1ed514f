/* A graphics driver that draws nothing. It has the real names, which are all that judder goes by. */
#pragma once

#include <stdint.h>

/* The next call that can block does so for this long, in a system call that no hook sees or else in nanosleep. */
void mock_block_unseen(int64_t ns);
void mock_block_asleep(int64_t ns);

/* How many presents have reached the driver. */
int mock_presents(void);

void glXSwapBuffers(void *display, uintptr_t drawable);
void glXDestroyWindow(void *display, uintptr_t drawable);
void *glXGetProcAddress(const char *name);
unsigned eglSwapBuffers(void *display, uintptr_t surface);
unsigned eglDestroySurface(void *display, uintptr_t surface);
void *eglGetProcAddress(const char *name);
void glFinish(void);
unsigned glClientWaitSync(void *fence, unsigned flags, uint64_t timeout_ns);
void glCompileShader(unsigned shader);
void glLinkProgram(unsigned program);

/* Presents by way of glXSwapBuffers. */
void SDL_GL_SwapWindow(uintptr_t window);

struct mock_proxy {
    const char *const *interface;
};
void *wl_proxy_marshal_flags(struct mock_proxy *proxy, uint32_t opcode, void *made, uint32_t version, uint32_t flags,
                             ...);

/* Has arguments in every kind of register and on the stack, and returns a sum that depends on their order. */
double control_step(long a, long b, long c, long d, long e, long f, long g, double p, double q, double r, double s,
                    double t, double u, double v, double w, double x, long double y);
