/* Spends time in each kind of place that a Windows stack can pass through, and then stands still.
 *
 *     stacks.exe [LIBRARY...]
 *
 * Each library is loaded in turn, has its plugin_work called, and is unloaded. Prints "done" if its segment registers
 * stayed as it set them. Work is measured in CPU time, so that a busy machine gives as many samples. */
#include <malloc.h>
#include <stdio.h>

#include "window.h"

static double cpu_ms() {
    FILETIME unused, kernel, user;
    GetThreadTimes(GetCurrentThread(), &unused, &unused, &kernel, &user);
    return (kernel.dwLowDateTime + user.dwLowDateTime) / 1e4;
}

#define FOR_A_WHILE for (double end_ms = cpu_ms() + 80; cpu_ms() < end_ms;)

static inline __attribute__((always_inline)) void count_sheep() {
    FOR_A_WHILE {
        for (int step = 0; step < 1000000; step++)
            sink = sink + step;
    }
}

namespace game {

struct World {
    NAMED void think() {
        count_sheep();
    }
};

} // namespace game

static NAMED void use_large_frame(int bytes) {
    volatile char *scratch = static_cast<char *>(alloca(bytes));
    scratch[0] = 1;
    game::World().think();
    scratch[1] = 1;
}

static NAMED void read_save_file() {
    static char buffer[1 << 20];
    HANDLE file =
        CreateFileA("C:\\windows\\system32\\ntdll.dll", GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    FOR_A_WHILE {
        DWORD count;
        for (int pass = 0; pass < 20; pass++)
            if (!ReadFile(file, buffer, sizeof buffer, &count, NULL) || !count)
                SetFilePointer(file, 0, NULL, FILE_BEGIN);
    }
    CloseHandle(file);
}

static NAMED LRESULT CALLBACK on_message(HWND window, UINT message, WPARAM first, LPARAM second) {
    if (message == WM_WINDOWPOSCHANGING) {
        count_sheep();
        read_save_file();
    }
    return DefWindowProcA(window, message, first, second) + (sink < 0);
}

static NAMED void move_window(HWND window) {
    LONG_PTR usual = SetWindowLongPtrA(window, GWLP_WNDPROC, reinterpret_cast<LONG_PTR>(on_message));
    SetWindowPos(window, NULL, 1, 1, 0, 0, SWP_NOSIZE);
    SetWindowLongPtrA(window, GWLP_WNDPROC, usual);
    sink = 0;
}

static NAMED void CALLBACK run_fiber(void *first) {
    count_sheep();
    SwitchToFiber(first);
    sink = 0;
}

static NAMED void run_plugin(const char *path) {
    HMODULE library = LoadLibraryA(path);
    auto work = reinterpret_cast<int (*)(int)>(reinterpret_cast<void *>(GetProcAddress(library, "plugin_work")));
    FOR_A_WHILE {
        work(3000000);
    }
    FreeLibrary(library);
}

/* 32-bit Windows leaves gs to the program, but Linux keeps its thread-local storage there. */
static NAMED bool keep_segment_registers() {
    bool kept = true;
    FOR_A_WHILE {
        SetLastError(1234);
#ifdef __i386__
        unsigned short usual, found;
        __asm__ volatile("mov %%gs, %0" : "=r"(usual));
        unsigned short wanted = GetEnvironmentVariableA("CHANGE_GS", NULL, 0) ? 0 : usual;
        SetLastError(1234);
        if (wanted != usual)
            __asm__ volatile("mov %0, %%gs" : : "r"(wanted));
#endif
        for (int step = 0; step < 1000000; step++)
            kept &= GetLastError() == 1234;
#ifdef __i386__
        __asm__ volatile("mov %%gs, %0" : "=r"(found));
        if (wanted != usual)
            __asm__ volatile("mov %0, %%gs" : : "r"(usual));
        kept &= found == wanted;
#endif
    }
    return kept;
}

static NAMED DWORD WINAPI await_orders(void *) {
    return WaitForSingleObject(CreateEventA(NULL, FALSE, FALSE, NULL), INFINITE) + 1;
}

static NAMED void stand_still() {
    Sleep(1000);
    sink = 0;
}

static void present(HDC device) {
    for (int frame = 0; frame < 10; frame++) {
        SwapBuffers(device);
        wait_for_next_frame();
    }
}

int main(int count, char **words) {
    CreateThread(NULL, 0, await_orders, NULL, 0, NULL);
    HDC device = open_gl_window();
    present(device);
    use_large_frame(6000 + count);
    move_window(WindowFromDC(device));
    SwitchToFiber(CreateFiber(0, run_fiber, ConvertThreadToFiber(NULL)));
    for (int index = 1; index < count; index++)
        run_plugin(words[index]);
    bool kept = keep_segment_registers();
    present(device);
    stand_still();
    present(device);
    puts(kept ? "done" : "a segment register changed");
}
