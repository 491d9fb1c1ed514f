/* A Wayland client, and in a child process a compositor that treats it in one of several ways:
 *
 *     compositor MANNER FRAMES [asking]
 *
 * honest   shows each picture 1 ms after its commit, but discards every tenth
 * plain    has no wp_presentation
 * 75hz     has none either, but has an address, and a monitor of that rate
 * silent   has it, and never answers
 * hiding   discards the pictures of the middle third, as for a hidden window
 * frozen   sleeps for 600 ms in the middle
 *
 * It announces 100 Hz, on CLOCK_MONOTONIC_RAW. The client prints the CPU time that a frame took, in ns. With
 * `asking`, it asks for each picture's feedback itself. */
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wayland-client.h>
#include <wayland-server.h>

#include "../loop.h"

enum { SURFACE_COMMIT = 6, SURFACE_FRAME = 3, PRESENTED = 1, DISCARDED = 2, REFRESH_NS = 10 * MS };

static const struct wl_interface *no_types[7];
static const struct wl_message FEEDBACK_EVENTS[] = {
    {"sync_output", "o", no_types}, {"presented", "uuuuuuu", no_types}, {"discarded", "", no_types}};
static const struct wl_interface FEEDBACK = {"wp_presentation_feedback", 1, 0, NULL, 3, FEEDBACK_EVENTS};
static const struct wl_message REQUESTS[] = {{"destroy", "", no_types}, {"feedback", "on", no_types}};
static const struct wl_message EVENTS[] = {{"clock_id", "u", no_types}};
static const struct wl_interface PRESENTATION = {"wp_presentation", 1, 2, REQUESTS, 1, EVENTS};

static const char *manner;
static int frames, commits, requests;
static struct wl_resource *feedback, *callback;

static bool is(const char *name) {
    return !strcmp(manner, name);
}

static void answer_commit(struct wl_client *client) {
    bool is_hidden = is("hiding") && commits > frames / 3 && commits <= frames / 3 * 2;
    if (is("frozen") && commits == frames / 2)
        usleep(600000);
    if (callback) {
        wl_callback_send_done(callback, 0);
        wl_resource_destroy(callback);
        wl_client_flush(client);
    }
    usleep(1000);
    int64_t ns = read_clock(CLOCK_MONOTONIC_RAW);
    if (feedback && !is("silent")) {
        if (is_hidden || (is("honest") && commits % 10 == 0))
            wl_resource_post_event(feedback, DISCARDED);
        else
            wl_resource_post_event(feedback, PRESENTED, 0, (uint32_t)(ns / (1000 * MS)), (uint32_t)(ns % (1000 * MS)),
                                   REFRESH_NS, 0, 0, 0);
        wl_resource_destroy(feedback);
    }
    feedback = callback = NULL;
}

static int serve(const void *unused, void *target, uint32_t opcode, const struct wl_message *message,
                 union wl_argument *arguments) {
    struct wl_client *client = wl_resource_get_client(target);
    (void)unused;
    if (!strcmp(message->name, "create_surface")) {
        wl_resource_set_dispatcher(wl_resource_create(client, &wl_surface_interface, 1, arguments[0].n), serve, NULL,
                                   NULL, NULL);
    } else if (!strcmp(message->name, "feedback")) {
        feedback = wl_resource_create(client, &FEEDBACK, 1, arguments[1].n);
        requests++;
    } else if (opcode == SURFACE_FRAME) {
        callback = wl_resource_create(client, &wl_callback_interface, 1, arguments[0].n);
    } else if (opcode == SURFACE_COMMIT && callback) {
        commits++;
        answer_commit(client);
    }
    return 0;
}

static void bind_global(struct wl_client *client, void *interface, uint32_t version, uint32_t id) {
    struct wl_resource *resource = wl_resource_create(client, interface, (int)version, id);
    wl_resource_set_dispatcher(resource, serve, NULL, NULL, NULL);
    if (interface == &PRESENTATION)
        wl_resource_post_event(resource, 0, CLOCK_MONOTONIC_RAW);
    if (interface == &wl_output_interface) {
        wl_output_send_mode(resource, WL_OUTPUT_MODE_CURRENT, 640, 480, 75000);
        wl_output_send_mode(resource, WL_OUTPUT_MODE_PREFERRED, 640, 480, 60000);
    }
}

static void end_compositor(struct wl_listener *listener, void *client) {
    (void)listener, (void)client;
    printf("requests %d\n", requests);
    exit(0);
}

static void run_compositor(int fd) {
    struct wl_display *display = wl_display_create();
    wl_display_init_shm(display);
    wl_global_create(display, &wl_compositor_interface, 1, (void *)&wl_compositor_interface, bind_global);
    if (is("75hz")) {
        wl_global_create(display, &wl_output_interface, 1, (void *)&wl_output_interface, bind_global);
        wl_display_add_socket_fd(display, fd);
        fd = accept(fd, NULL, NULL);
    } else if (!is("plain"))
        wl_global_create(display, &PRESENTATION, 1, (void *)&PRESENTATION, bind_global);
    wl_client_add_destroy_listener(wl_client_create(display, fd), &(struct wl_listener){.notify = end_compositor});
    wl_display_run(display);
}

static struct wl_compositor *compositor;
static struct wl_shm *shm;
static struct wl_proxy *presentation;
static bool is_asking;

static void take_global(void *data, struct wl_registry *registry, uint32_t name, const char *kind, uint32_t version) {
    (void)data, (void)version;
    if (!strcmp(kind, "wl_compositor"))
        compositor = wl_registry_bind(registry, name, &wl_compositor_interface, 1);
    if (!strcmp(kind, "wl_shm"))
        shm = wl_registry_bind(registry, name, &wl_shm_interface, 1);
    if (!strcmp(kind, PRESENTATION.name) && is_asking)
        presentation = wl_registry_bind(registry, name, &PRESENTATION, 1);
}

static int take_feedback(const void *unused, void *proxy, uint32_t opcode, const struct wl_message *message,
                         union wl_argument *arguments) {
    (void)unused, (void)opcode, (void)message, (void)arguments;
    wl_proxy_destroy(proxy);
    return 0;
}

static void take_frame(void *is_done, struct wl_callback *frame, uint32_t time) {
    (void)time;
    wl_callback_destroy(frame);
    *(bool *)is_done = true;
}

static void draw(struct wl_display *display, struct wl_surface *surface, struct wl_buffer *buffer) {
    static const struct wl_callback_listener listener = {take_frame};
    bool is_done = false;
    wl_surface_attach(surface, buffer, 0, 0);
    wl_callback_add_listener(wl_surface_frame(surface), &listener, &is_done);
    if (presentation)
        wl_proxy_add_dispatcher(wl_proxy_marshal_constructor(presentation, 1, &FEEDBACK, surface, NULL), take_feedback,
                                NULL, NULL);
    wl_surface_commit(surface);
    while (!is_done)
        REQUIRE(wl_display_dispatch(display) > 0); /* many programs end at 0 */
    wait_for_tick(REFRESH_NS);
}

static void run_client(int fd) {
    static const struct wl_registry_listener listener = {.global = take_global};
    struct wl_display *display = wl_display_connect_to_fd(fd);
    wl_registry_add_listener(wl_display_get_registry(display), &listener, NULL);
    wl_display_roundtrip(display);
    int memory = memfd_create("picture", 0);
    REQUIRE(!ftruncate(memory, 4));
    struct wl_buffer *buffer =
        wl_shm_pool_create_buffer(wl_shm_create_pool(shm, memory, 4), 0, 1, 1, 4, WL_SHM_FORMAT_XRGB8888);
    struct wl_surface *surface = wl_compositor_create_surface(compositor);
    wl_surface_commit(surface);
    wl_display_roundtrip(display);

    int64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    for (int frame = 0; frame < frames; frame++)
        draw(display, surface, buffer);
    printf("frame_ns %lld\n", (long long)((read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns) / frames));
    REQUIRE(wl_display_roundtrip(display) >= 0);
    wl_display_disconnect(display);
}

/* The second end listens at an abstract address that the kernel chooses, and the first connects to it. */
static void connect_by_address(int ends[2]) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    ends[0] = socket(AF_UNIX, SOCK_STREAM, 0);
    ends[1] = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(ends[0] >= 0 && ends[1] >= 0);
    REQUIRE(!bind(ends[1], (struct sockaddr *)&address, sizeof address.sun_family) && !listen(ends[1], 2));
    REQUIRE(!getsockname(ends[1], (struct sockaddr *)&address, &size));
    REQUIRE(!connect(ends[0], (struct sockaddr *)&address, size));
}

int main(int count, char **words) {
    int ends[2];
    REQUIRE(count >= 3);
    is_asking = count > 3;
    manner = words[1];
    if (is("75hz"))
        connect_by_address(ends);
    else
        REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    frames = (int)strtol(words[2], NULL, 10);
    bool is_client = fork() != 0;
    close(ends[is_client]);
    (is_client ? run_client : run_compositor)(ends[!is_client]);
    wait(NULL);
    return 0;
}
