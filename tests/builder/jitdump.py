"""The file in which a JIT compiler logs its code."""

from .layout import Packer

LOAD, MOVE, LINES, CLOSE, UNWINDING = range(5)


class Jitdump(Packer):
    def __init__(self, pid, byte_order="little", tsc=False, padding=0):
        super().__init__(byte_order)
        self.pid = pid
        self.data = self.pack("IIIIIIQQ", 0x4a695444, 1, 40, 62, padding, pid, 0, tsc)

    def record(self, kind, time, body):
        self.data += self.pack("IIQ", kind, 16 + len(body), time) + body

    def load(self, time, address, name, code=bytes(0x100), lines=(), eh_frame=b"", pid=None):
        """`lines` lists (offset, line, file), with the file as bytes."""
        if lines:
            self.record(LINES, time, self.pack("QQ", address, len(lines)) + b"".join(
                self.pack("QII", address + offset, line, 0) + file + b"\0"
                for offset, line, file in lines))
        if eh_frame:
            self.record(UNWINDING, time, self.pack("QQQ", len(eh_frame), 0, 0) + eh_frame)
        self.record(LOAD, time, self.pack("IIQQQQ", pid or self.pid, self.pid, address, address,
                                          len(code), 0) + name.encode() + b"\0" + code)

    def move(self, time, old, new, size=0x100):
        self.record(MOVE, time, self.pack("IIQQQQQ", self.pid, self.pid, new, old, new, size, 0))
