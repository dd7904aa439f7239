mod writer {
    #[repr(C)]
    pub struct Header {
        pub tag: u8,
        pub length: u32,
    }

    #[inline(always)]
    fn doubled(value: u32) -> u32 {
        value.wrapping_add(value)
    }

    pub fn put(header: &Header, depth: u32) -> u32 {
        let scratch = [header.tag; if cfg!(grown) { 70_000 } else { 45_000 }];
        if depth == 0 { doubled(header.length) } else { put_inner(header, depth) ^ scratch[0] as u32 }
    }

    fn put_inner(header: &Header, depth: u32) -> u32 {
        put(header, depth >> 1)
    }
}

pub fn main() {
    std::hint::black_box(writer::put(&writer::Header { tag: 1, length: 2 }, 3));
}
