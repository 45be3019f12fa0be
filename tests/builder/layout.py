"""perf's numbers, and the packing that records and containers share."""

import struct


def _numbered(names, first=0):
    return {name: first + n for n, name in enumerate(names.split())}


RECORDS = {
    **_numbered("""MMAP LOST COMM EXIT THROTTLE UNTHROTTLE FORK READ SAMPLE MMAP2 AUX ITRACE_START
        LOST_SAMPLES SWITCH SWITCH_CPU_WIDE NAMESPACES KSYMBOL BPF_EVENT CGROUP TEXT_POKE
        AUX_OUTPUT_HW_ID CALLCHAIN_DEFERRED""", 1),
    **_numbered("""ATTR EVENT_TYPE TRACING_DATA BUILD_ID FINISHED_ROUND ID_INDEX AUXTRACE_INFO
        AUXTRACE AUXTRACE_ERROR THREAD_MAP CPU_MAP STAT_CONFIG STAT STAT_ROUND EVENT_UPDATE
        TIME_CONV FEATURE COMPRESSED FINISHED_INIT COMPRESSED2 BPF_METADATA SCHEDSTAT_CPU
        SCHEDSTAT_DOMAIN""", 64),
}
FEATURES = _numbered("""TRACING_DATA BUILD_ID HOSTNAME OSRELEASE VERSION ARCH NRCPUS CPUDESC CPUID
    TOTAL_MEM CMDLINE EVENT_DESC CPU_TOPOLOGY NUMA_TOPOLOGY BRANCH_STACK PMU_MAPPINGS GROUP_DESC
    AUXTRACE STAT CACHE SAMPLE_TIME MEM_TOPOLOGY CLOCKID DIR_FORMAT BPF_PROG_INFO BPF_BTF
    COMPRESSED CPU_PMU_CAPS CLOCK_DATA HYBRID_TOPOLOGY PMU_CAPS""", 1)
SAMPLE_BITS = _numbered("""ip tid time addr read callchain id cpu period stream_id raw branch_stack
    regs_user stack_user weight data_src identifier transaction regs_intr phys_addr aux cgroup
    data_page_size code_page_size weight_struct""")
SAMPLE_ORDER = """identifier ip tid time addr id stream_id cpu period read callchain raw
    branch_stack regs_user stack_user weight weight_struct data_src transaction regs_intr
    phys_addr cgroup data_page_size code_page_size aux""".split()
TAIL_ORDER = "tid time id stream_id cpu identifier".split()

# The bit field of perf_event_attr, where precise_ip takes two places.
ATTR_FLAGS = _numbered("""disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv
    exclude_idle mmap comm freq inherit_stat enable_on_exec task watermark precise_ip - mmap_data
    sample_id_all exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2
    comm_exec use_clockid context_switch write_backward namespaces ksymbol bpf_event aux_output
    cgroup text_poke build_id inherit_thread remove_on_exec sigtrap defer_callchain defer_output""")
ATTR_FIELDS = dict(
    type="I", size="I", config="Q", sample_period="Q", sample_type="Q", read_format="Q", flags="Q",
    wakeup_events="I", bp_type="I", config1="Q", config2="Q", branch_sample_type="Q",
    sample_regs_user="Q", sample_stack_user="I", clockid="I", sample_regs_intr="Q",
    aux_watermark="I", sample_max_stack="H", reserved="H", aux_sample_size="I", aux_action="I",
    sig_data="Q", config3="Q", config4="Q")


def padded(data, unit=8):
    return data + bytes(-len(data) % unit)


def terminated(text):
    """Text or bytes with a NUL, padded as in a record."""
    return padded((text.encode() if isinstance(text, str) else text) + b"\0")


class Packer:
    """Packs values in one byte order."""

    def __init__(self, byte_order):
        self.byte_order = byte_order

    def pack(self, layout, *values):
        """As struct.pack, with one letter a value. Negative numbers wrap around."""
        prefix = ">" if self.byte_order == "big" else "<"
        return b"".join(struct.pack(prefix + code, value % (1 << 8 * struct.calcsize(code)))
                        for code, value in zip(layout, values, strict=True))

    def words(self, *values):
        return self.pack("Q" * len(values), *values)

    def string(self, text):
        """A string as features hold it."""
        data = terminated(text)
        return self.pack("I", len(data)) + data

    def bit_field(self, *fields):
        """A u64 of (position, width, value), which a big-endian compiler fills from the top."""
        big = self.byte_order == "big"
        return sum(value << (64 - at - width if big else at) for at, width, value in fields)

    def framed(self, kind, body=b"", misc=0):
        return self.pack("IHH", RECORDS.get(kind, kind), misc, 8 + len(body)) + body
