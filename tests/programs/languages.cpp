// A C++ game whose frame waits on a future, which libstdc++ builds on a raw futex.
#include <chrono>
#include <future>
#include <judder.h>
#include <thread>

using namespace std::chrono_literals;

namespace assets {
template <typename Kind> struct Loader {
    [[gnu::noinline]] int decode(Kind size) {
        pthread_setname_np(pthread_self(), "loader");
        std::this_thread::sleep_for(300ms);
        return static_cast<int>(size);
    }
};
} // namespace assets

int main() {
    for (int frame = 0; frame < 30; frame++) {
        if (frame == 20) {
            std::promise<int> texture;
            std::thread loader([&] { texture.set_value(assets::Loader<long>().decode(frame)); });
            texture.get_future().wait();
            loader.join();
        }
        std::this_thread::sleep_for(10ms);
        jd_frame();
    }
}
