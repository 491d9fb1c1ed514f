/* Scenes for the tests of traces.   traces SCENE [ARGUMENT] */
#include <dlfcn.h>
#include <judder.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

JD_TRACE(wire_read, "Bytes read from the wire");
JD_TRACE_RECORDED(net, "Connections");
JD_TWEAK(drop_stats, 7, "Show drops every N frames");

/* Answers each line of its input, so that a test knows what has been traced by when. */
static void obey(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
    char line[64];
    for (int round = 1; fgets(line, sizeof line, stdin); round++) {
        jd_trace(wire_read, "round %d", round);
        jd_trace(net, "round %d", round);
        printf("drop_stats=%ld\n", jd_value(drop_stats));
    }
}

static void load_twice(const char *path) {
    for (int round = 1; round <= 2; round++) {
        void *plug_in = dlopen(path, RTLD_NOW);
        if (!plug_in)
            abort();
        ((void (*)(int))dlsym(plug_in, "speak"))(round);
        dlclose(plug_in);
        jd_traces_set("w*=0");
    }
}

static void *chatter(void *name) {
    pthread_setname_np(pthread_self(), name);
    for (int line = 0; line < 500; line++)
        jd_trace(net, "%s says %d and then %0200d", (const char *)name, line, 0);
    return NULL;
}

static void two_threads(void) {
    pthread_t left, right;
    pthread_create(&left, NULL, chatter, "left");
    pthread_create(&right, NULL, chatter, "right");
    pthread_join(left, NULL);
    pthread_join(right, NULL);
}

static void fork_and_differ(void) {
    jd_traces_set("drop_stats=1");
    pid_t child = fork();
    if (child) {
        jd_traces_set("drop_stats=2");
        waitpid(child, NULL, 0);
    }
    printf("%ld\n", jd_value(drop_stats));
    jd_traces_set("drop_stats=3");
}

static void handle(const struct jd_trace_line *line) {
    jd_trace(net, "this must not come back here");
    printf("%s|%s|%d|%s|%s\n", line->name, strrchr(line->file, '/') + 1, line->line > 0, line->function, line->message);
}

static void use_handler(void) {
    jd_traces_set_handler(handle);
    jd_trace(net, "up %d", 1);
}

/* Takes the place of libc's, so that no test writes to the machine's log. */
void syslog(int priority, const char *format, ...) {
    va_list values;
    va_start(values, format);
    printf("<%d>", priority);
    vprintf(format, values);
    va_end(values);
}

static void frames_then_die(void) {
    for (int frame = 0; frame <= 20; frame++) {
        jd_trace(net, "in frame %d", frame);
        jd_trace(wire_read, "%s%c.", "\x1b[2J\n", 0);
        usleep(frame == 15 ? 100000 : 5000);
        jd_frame();
    }
    raise(SIGKILL);
}

/* More lines than a recording keeps unasked, and then long enough for them not to be its last seconds. */
static void flood(void) {
    for (int line = 0; line < 12000; line++)
        jd_trace(net, "%d", line);
    usleep(3500000);
}

int main(int count, char **words) {
    const char *scene = count > 1 ? words[1] : "";
    if (!strcmp(scene, "obey"))
        obey();
    if (!strcmp(scene, "plug-in"))
        load_twice(words[2]);
    if (!strcmp(scene, "threads"))
        two_threads();
    if (!strcmp(scene, "fork"))
        fork_and_differ();
    if (!strcmp(scene, "handler"))
        use_handler();
    if (!strcmp(scene, "one"))
        jd_trace(net, "up");
    if (!strcmp(scene, "frames"))
        frames_then_die();
    if (!strcmp(scene, "flood"))
        flood();
    return 0;
}
