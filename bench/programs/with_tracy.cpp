// Tracy's client listens on every interface, so this must run in a network namespace of its own. It sends nothing
// until a viewer connects, so a child process plays one that throws everything away, and is not waited for or counted.
#include <arpa/inet.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <common/TracyProtocol.hpp>
#include <tracy/Tracy.hpp>

#include "bursts.h"

WORK(zone, ZoneScopedN("zone"))

static void play_viewer() {
    int viewer = socket(AF_INET, SOCK_STREAM, 0);
    ifreq loopback{};
    strcpy(loopback.ifr_name, "lo");
    loopback.ifr_flags = IFF_UP;
    ioctl(viewer, SIOCSIFFLAGS, &loopback);
    sockaddr_in address{AF_INET, htons(8086), {htonl(INADDR_LOOPBACK)}, {}};
    for (int tries = 0; tries < 5000 && connect(viewer, reinterpret_cast<sockaddr *>(&address), sizeof address);
         tries++)
        usleep(1000);
    uint32_t version = tracy::ProtocolVersion;
    send(viewer, tracy::HandshakeShibboleth, tracy::HandshakeShibbolethSize, MSG_NOSIGNAL);
    send(viewer, &version, sizeof version, MSG_NOSIGNAL);
    static char discarded[1 << 20];
    while (read(viewer, discarded, sizeof discarded) > 0)
        continue;
}

int main(int argc, char **argv) {
    if (!fork()) {
        play_viewer();
        _exit(0);
    }
    for (int tries = 0; !TracyIsConnected; tries++) {
        if (tries == 5000)
            _exit(1);
        usleep(1000);
    }
    usleep(200000); // Its start-up is over by then, and is left out of the CPU time.
    clock_t start = clock();

    static const work WORKS[] = {ROW(counter_read), ROW(flag_test), ROW(zone)};
    int status = RUN_BURSTS(WORKS);
    usleep(30000);
    printf("own_cpu_s %.6f\n", static_cast<double>(clock() - start) / CLOCKS_PER_SEC);
    fflush(stdout);
    _exit(status); // At an orderly exit, it waits for the viewer to say goodbye.
}
