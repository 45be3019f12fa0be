"""Tracepoint formats, and the tracing data that carries them in a recording."""

from .layout import Packer

_COMMON_FIELDS = [("unsigned short common_type", 2), ("unsigned char common_flags", 1),
                  ("unsigned char common_preempt_count", 1), ("int common_pid", 4)]
_PAGE_FIELDS = [("u64 timestamp", 8), ("local_t commit", 8), ("char data", 4080)]


def _field_lines(fields, offset):
    lines = ""
    for declaration, size in fields:
        signed = declaration.split()[0] in ("int", "long", "short", "s8", "s16", "s32", "s64")
        lines += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{signed:d};\n"
        offset += size
    return lines


def tracepoint_format(name, number, fields, print_fmt):
    """`fields` is a list of (declaration, size), which follow the common fields without gaps."""
    return (f"name: {name}\nID: {number}\nformat:\n{_field_lines(_COMMON_FIELDS, 0)}\n"
            f"{_field_lines(fields, 8)}\nprint fmt: {print_fmt}\n")


def tracing_data(systems, byte_order="little", kallsyms="", printk=""):
    """The TRACING_DATA feature. `systems` maps a system's name to a list of formats."""
    pack = Packer(byte_order).pack

    def sized(code, text):
        return pack(code, len(text.encode())) + text.encode()

    data = b"\x17\x08\x44tracing0.6\0" + pack("BBI", byte_order == "big", 8, 4096)
    data += b"header_page\0" + sized("Q", _field_lines(_PAGE_FIELDS, 0))
    data += b"header_event\0" + sized("Q", "") + pack("II", 0, len(systems))
    for system, formats in systems.items():
        data += system.encode() + b"\0" + pack("I", len(formats))
        data += b"".join(sized("Q", text) for text in formats)
    return data + sized("I", kallsyms) + sized("I", printk) + sized("Q", "")
