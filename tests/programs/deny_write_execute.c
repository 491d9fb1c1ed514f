/* Runs a command as systemd does for MemoryDenyWriteExecute=yes. */
#include <sys/prctl.h>
#include <unistd.h>

enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };

int main(int count, char **words) {
    if (count > 1 && !prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0))
        execvp(words[1], words + 1);
    return 1;
}
