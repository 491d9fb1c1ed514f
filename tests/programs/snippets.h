/* What the manual's fragments of C take for granted. Each is compiled as the body of a function, after this. */
#include <judder.h>
#include <judder/runtime.h>
#include <stdbool.h>
#include <stdio.h>

#include "lua/frames.h"

void update_and_draw(void), load_level(void);

/* An emulator or a job system */
enum { GAME = 1, ANIMATION, STREAMER };
extern struct {
    uint32_t handle;
    const char *name;
    int32_t priority;
} * thread, *waker;
extern struct {
    void *code;
    size_t size;
    uint32_t guest_address;
} * block;
extern int32_t priority;
extern uint32_t swap_interval;
extern FILE *perf_map;

/* A control loop */
extern int64_t due_ns;
void read_sensors_and_drive(void);

/* An interpreter */
extern struct {
    uint32_t id;
    void *body;
} * function;
extern const char *name, *file;
extern uint32_t first_line;
extern int result;
int evaluate(void *body);
extern lua_State *lua;
