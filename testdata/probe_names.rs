// Rust functions to find by name. Each one's parameter is called what the tests call it.
#![no_std]

pub mod index {
    pub struct Table(pub u64);
    pub struct List<T>(pub T);

    pub trait Store {
        fn put(&self, value: u64) -> u64;
    }

    impl Table {
        pub fn lookup(&self, table_lookup: u64) -> u64 {
            self.0 ^ table_lookup
        }
    }

    impl Store for Table {
        fn put(&self, table_put: u64) -> u64 {
            self.0 | table_put
        }
    }

    impl<T> List<T> {
        pub fn lookup(&self, list_lookup: u64) -> u64 {
            list_lookup
        }
    }

    static mut SHIFT: i64 = 3;

    pub fn hash(free_hash: u64) -> u64 {
        free_hash >> unsafe { SHIFT }
    }
}

#[no_mangle]
pub fn entry(key: u64) -> u64 {
    use index::*;
    Table(1).lookup(key) ^ Table(2).put(key) ^ List(3u8).lookup(key) ^ hash(key)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
