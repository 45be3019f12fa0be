"""Seeds for probe_text.c: a byte that picks the architecture, and then text or an SDT note."""

TEXTS = [
    b"g:e=work@demo.c:3 n=it->vals[1]:u32 $params %di", b"work+0x10", b"work%return $retval",
    b"%sdt_app:tick name=arg1:string", b"demo.c:40-50", b"work@demo.c:1+5",
    b"geo::Box<unsigned long>::operator<<(const T &) const\n"
    b"geo::v2::Box<unsigned long>::operator<<[abi:cxx11](ns::T const&) const",
    b"Store::p*\n<a::Table<u8> as a::Store>::put",
    b"Table::f\nm::<impl m::T for a::Table>::f::<u8>",
    b"group:ev*.cost=double", b"share=float", b"state={IDLE,BUSY=0x5,DEAD=-1}",
    b"-4@%edi 8@-24(%rbp) 8f@8+table(%rip) 1@$-3 8@(%rax,%rbx,8)", b"-4@x0 8@[sp, 12] 4@#3",
    bytes(24) + b"app\0tick\0-4@160(%r15) 8@%r2\0",
]


def write(folder):
    for number, text in enumerate(TEXTS):
        for arch in range(3):
            (folder / f"{number}-{arch}").write_bytes(bytes([arch]) + text)
