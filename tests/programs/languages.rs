//! A Rust game whose frame waits on a std::sync::Mutex, which is a raw futex.
use std::sync::{mpsc, Mutex};
use std::{thread, time::Duration};

#[link(name = "judder")]
extern "C" {
    fn jd_frame();
}

static CACHE: Mutex<u32> = Mutex::new(0);

mod assets {
    #[inline(never)]
    pub fn decode(textures: &mut u32) {
        std::thread::sleep(std::time::Duration::from_millis(300));
        *textures += 1;
    }
}

fn main() {
    for frame in 0..30 {
        if frame == 20 {
            let (tell, hear) = mpsc::channel();
            let load = move || {
                let mut cache = CACHE.lock().unwrap();
                tell.send(()).unwrap();
                assets::decode(&mut cache);
            };
            thread::Builder::new().name("loader".into()).spawn(load).unwrap();
            hear.recv().unwrap();
            assert_eq!(*CACHE.lock().unwrap(), 1);
        }
        thread::sleep(Duration::from_millis(10));
        unsafe { jd_frame() };
    }
}
