/* SPDX-License-Identifier: GPL-2.0-only */
/* Items for the packets that tell of something other than a branch. */
#ifndef PTD_INTEL_PT_FLOW_EVENTS_H
#define PTD_INTEL_PT_FLOW_EVENTS_H

#include "intel-pt/flow/engine.h"

/* A PSB, CBR or PWRX. */
void flow_report_power(struct flow *flow, const struct packet *packet, u64 ip);

/* MWAIT, PWRE, EXSTOP, EVD and CFE wait for the FUP that gives their address, if one follows. */
void flow_await_address(struct flow *flow, const struct packet *packet);
void flow_report_waiting(struct flow *flow, u64 ip, bool is_from_fup);

/* The instruction at `ip` turns interrupts on or off. */
void flow_report_iflag(struct flow *flow, u64 ip, bool via_branch);

/* A transaction begins, commits or aborts there. */
void flow_report_transaction(struct flow *flow, u64 ip, bool aborts);

/* For instructions per cycle: sees every packet but padding, once the scan has taken it. */
void flow_count_cycles(struct flow *flow, const struct packet *packet);

/* The cycles so far: up to the next branch that needs a packet, or else up to here. */
void flow_report_cycles(struct flow *flow, bool is_ahead);

#endif
