/* SPDX-License-Identifier: GPL-2.0-only */
#include "stepper.h"

#include <Zydis/Zydis.h>
#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/idmap.h"

#define STEPS_BETWEEN_SKIPS 10000
#define USER_RIP (16 * sizeof(u64)) /* its offset in struct user */

struct stepper {
	pid_t pid;
	ZydisDecoder decoder;
	struct idmap decoded; /* address to length << 8 | kind */
};

static u64 peek(enum __ptrace_request request, pid_t pid, u64 address)
{
	return (u64)ptrace(request, pid, (void *)(uintptr_t)address, NULL);
}

/* False once the program has ended. */
static bool wait_for_trap(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) < 0)
		die("waitpid: %s", strerror(errno));
	if (WIFSTOPPED(status) && WSTOPSIG(status) != SIGTRAP)
		die("the program took signal %d, which cannot be followed", WSTOPSIG(status));
	return WIFSTOPPED(status);
}

/* Returns the next address, or 0 if the program has ended. */
static u64 single_step(pid_t pid)
{
	if (ptrace(PTRACE_SINGLESTEP, pid, NULL, NULL))
		die("ptrace: %s", strerror(errno));
	return wait_for_trap(pid) ? peek(PTRACE_PEEKUSER, pid, USER_RIP) : 0;
}

/* A step is two context switches, which cost far less on one CPU. */
static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static pid_t start_program(char **argv)
{
	pid_t pid = fork();

	if (!pid) {
		personality(ADDR_NO_RANDOMIZE);
		if (freopen("/dev/null", "w", stdout) && !ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execvp(argv[0], argv);
		die("%s: %s", argv[0], strerror(errno));
	}
	if (pid < 0 || !wait_for_trap(pid))
		die("cannot step %s", argv[0]);
	ptrace(PTRACE_SETOPTIONS, pid, NULL, (void *)PTRACE_O_EXITKILL);
	return pid;
}

static bool is_known(const struct run *run, const struct mapping *found)
{
	vec_for_each(known, &run->mappings)
		if (known->start == found->start && !strcmp(known->path, found->path))
			return true;
	return false;
}

/* Takes a line of /proc/PID/maps: START-END rwxp OFFSET DEVICE INODE PATH. */
static void note_mapping(struct run *run, char *line)
{
	struct mapping found = { .path = strpbrk(line, "/["), .since = run->branches.count };

	found.start = strtoull(line, &line, 16);
	found.size = strtoull(line + 1, &line, 16) - found.start;
	found.offset = strtoull(line + 5, NULL, 16);
	if (line[3] != 'x' || !found.path || (s64)found.start < 0)
		return;
	found.path[strcspn(found.path, "\n")] = '\0';
	if (is_known(run, &found))
		return;
	need_memory(vec_push(&run->mappings, found));
	vec_last(&run->mappings)->path = strdup(found.path);
	need_memory(vec_last(&run->mappings)->path);
}

static void note_mappings(struct run *run, pid_t pid)
{
	char line[PATH_MAX + 128];

	snprintf(line, sizeof(line), "/proc/%d/maps", pid);
	FILE *maps = fopen(line, "r");

	if (!maps)
		die("%s: %s", line, strerror(errno));
	while (fgets(line, sizeof(line), maps))
		note_mapping(run, line);
	fclose(maps);
}

static enum branch_kind kind_of(const ZydisDecodedInstruction *instruction)
{
	bool direct = instruction->raw.imm[0].is_relative;

	if (instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		die("the program makes a far branch, which cannot be followed");
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return BRANCH_JCC;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return direct ? BRANCH_JMP : BRANCH_INDIRECT_JMP;
	case ZYDIS_CATEGORY_CALL:
		return direct ? BRANCH_CALL : BRANCH_INDIRECT_CALL;
	case ZYDIS_CATEGORY_RET:
		return BRANCH_RET;
	default:
		return NOT_A_BRANCH;
	}
}

static struct branch decode(struct stepper *s, u64 ip)
{
	uintptr_t known = (uintptr_t)idmap_get(&s->decoded, ip);

	if (!known) {
		ZydisDecodedInstruction instruction;
		u64 words[3]; /* aligned, so that one past the mapping's end spoils no other */

		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			words[i] = peek(PTRACE_PEEKTEXT, s->pid, ip - ip % 8 + 8 * i);
		if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(
			    &s->decoder, NULL, (u8 *)words + ip % 8, 16, &instruction)))
			die("cannot decode the instruction at %#llx", (unsigned long long)ip);
		known = instruction.length << 8;
		known |= instruction.mnemonic == ZYDIS_MNEMONIC_SYSCALL ? BRANCH_SYSCALL
									: kind_of(&instruction);
		need_memory(idmap_put(&s->decoded, ip, (void *)known));
	}
	return (struct branch){ .from = ip, .kind = (u8)known, .length = (u8)(known >> 8) };
}

/* Runs the instruction at `ip`. Its `to` is 0 if it ended the program. */
static struct branch step(struct stepper *s, u64 ip)
{
	struct branch ran = decode(s, ip);

	ran.to = single_step(s->pid);

	/* A string instruction stays where it is until it has been repeated enough. */
	bool went_on = ran.to == ip + ran.length || ran.to == ip;

	if (!went_on && (!ran.kind || (ran.kind == BRANCH_SYSCALL && ran.to)))
		die("the program left %#llx without a branch", (unsigned long long)ip);
	return ran;
}

/* Lets the program run unseen. Returns where it has got to, or 0 if it has ended. */
static u64 skip_ahead(pid_t pid)
{
	ptrace(PTRACE_CONT, pid, NULL, NULL);
	usleep((useconds_t)options.skip);
	kill(pid, SIGTRAP);
	/* One step more, since an interrupted system call starts again from an earlier address. */
	return wait_for_trap(pid) ? single_step(pid) : 0;
}

void step_program(struct run *run)
{
	stay_on_this_cpu();

	struct stepper s = { .pid = start_program(options.program) };
	u64 ip = peek(PTRACE_PEEKUSER, s.pid, USER_RIP);
	u32 instructions = 0;

	ZydisDecoderInit(&s.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	run->entry = ip;
	note_mappings(run, s.pid);
	for (u64 steps = 1; ip; steps++) {
		struct branch ran = { .from = ip, .kind = BRANCH_INTERRUPT };

		if (steps == options.steps) {
			kill(s.pid, SIGKILL);
			waitpid(s.pid, NULL, 0);
		} else if (options.skip && steps % STEPS_BETWEEN_SKIPS == 0) {
			ran.to = skip_ahead(s.pid);
		} else {
			ran = step(&s, ip);
		}
		ip = ran.to;
		ran.instructions = ++instructions;
		if (!ran.kind)
			continue;
		instructions = 0;
		need_memory(vec_push(&run->branches, ran));
		if (ip && (ran.kind == BRANCH_SYSCALL || ran.kind == BRANCH_INTERRUPT))
			note_mappings(run, s.pid);
	}
	idmap_free(&s.decoded);
}

void run_free(struct run *run)
{
	vec_for_each(mapping, &run->mappings)
		free(mapping->path);
	vec_free(&run->mappings);
	vec_free(&run->branches);
}
