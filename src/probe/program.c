// SPDX-License-Identifier: GPL-2.0-only
#include "probe/program.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/span.h"
#include "probe/die.h"
#include "symbols/elf_symbols.h"
#include "symbols/search.h"

#define VERSION_HIDDEN 0x8000

static void find_debug_file(struct program *program)
{
	struct elf_section section;

	if (!elf_section_named(&program->image, ".debug_info", &section) &&
	    !elf_section_named(&program->image, ".zdebug_info", &section) &&
	    !open_local_debug_file(program->path, &program->image, &program->debug))
		program->debug.elf = NULL;
}

/* libdw 0.188 reads past a string section that does not end with a NUL. It has unpacked them. */
static void terminate_strings(const struct elf_file *file)
{
	static const char *const names[] = { ".debug_str", ".debug_line_str", ".zdebug_str",
					     ".zdebug_line_str" };
	struct elf_section section;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		Elf_Data *data = elf_section_named(file, names[i], &section)
					 ? elf_getdata(section.scn, NULL)
					 : NULL;

		if (data && data->d_buf && data->d_size)
			((char *)data->d_buf)[data->d_size - 1] = '\0';
	}
}

/* libdw would go on in silence without a section that it has no memory to unpack. */
static void unpack_sections(const struct elf_file *file)
{
	struct elf_section section;

	for (size_t i = 1; elf_section_at(file, i, &section); i++) {
		const struct span name = span_of(elf_section_name(file, &section));

		if (span_starts_with(name, ".zdebug"))
			(void)LIBDW_FAILS(elf_compress_gnu(section.scn, 0, 0) < 0);
		else if (span_starts_with(name, ".debug") &&
			 section.header.sh_flags & SHF_COMPRESSED)
			(void)LIBDW_FAILS(elf_compress(section.scn, 0, 0) < 0);
	}
}

/* Left to itself, libdw opens a unit when an entry refers to it, where no failure shows. */
static void open_units(Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;

	while (!LIBDW_FAILS(dwarf_get_units(dwarf, unit, &unit, NULL, NULL, NULL, NULL)))
		continue;
}

void program_load_dwarf(struct program *program)
{
	const struct elf_file *file = program->debug.elf ? &program->debug : &program->image;
	Dwarf *shared; /* dwz's file */

	unpack_sections(file);
	if (LIBDW_FAILS(!(program->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL))))
		return;
	(void)LIBDW_FAILS(!(program->eh_frame = dwarf_getcfi_elf(program->image.elf)));
	terminate_strings(file);
	open_units(program->dwarf);
	if (!LIBDW_FAILS(!(shared = dwarf_getalt(program->dwarf))))
		open_units(shared);
}

int program_check_memory(const struct program *program, int result, struct error *err)
{
	return program->out_of_memory || libdw_lacked_memory ? error_nomem(err) : result;
}

int program_open(struct program *program, const char *path, bool is_kernel, struct error *err)
{
	*program = (struct program){ .is_kernel = is_kernel };

	int fd = realpath(path, program->path) ? open_regular(program->path) : -1;

	if (fd < 0 && errno == ENOMEM)
		return error_nomem(err);
	if (fd < 0 && errno == EINVAL)
		return error_fail(err, PTD_E_IO, "%s is not a regular file", path);
	if (fd < 0)
		return error_errno(err, "cannot open %s", path);
	elf_version(EV_CURRENT);
	libdw_lacked_memory = false;
	elf_file_open_watched(&program->image, fd, &program->out_of_memory);
	if (!program->image.elf || !program->image.segments.count) {
		bool is_elf = program->image.elf;

		elf_file_close(&program->image);
		return program_check_memory(
			program,
			error_fail(err, PTD_E_FORMAT, "%s is not %s", path,
				   is_elf ? "a linked program or library" : "an ELF file"),
			err);
	}
	program->arch = arch_from_elf_machine(program->image.header.e_machine);
	find_debug_file(program);
	return 0;
}

/* libdw finds and maps .dwo files and dwz's shared file by itself, and does not say which. */
static void observe_mapped_files(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[PATH_MAX + 128];
	struct stat status;

	if (!maps)
		return;
	while (fgets(line, sizeof(line), maps)) {
		const char *path = strchr(line, '/');

		*strchrnul(line, '\n') = '\0';
		if (path && !stat(path, &status))
			input_observer(path, &status);
	}
	fclose(maps);
}

void program_close(struct program *program)
{
	if (program->dwarf && input_observer)
		observe_mapped_files();
	if (program->eh_frame)
		dwarf_cfi_end(program->eh_frame);
	dwarf_end(program->dwarf);
	if (program->debug.elf)
		elf_file_close(&program->debug);
	elf_file_close(&program->image);
}

void symbol_walk_start(const struct program *program, struct symbol_walk *walk)
{
	struct elf_section versions;

	*walk = (struct symbol_walk){ .file = &program->image };
	if (elf_symtab_named(&program->image, ".symtab", &walk->table))
		return;
	if (program->debug.elf && elf_symtab_named(&program->debug, ".symtab", &walk->table)) {
		walk->file = &program->debug;
		return;
	}
	if (!elf_symtab_named(&program->image, ".dynsym", &walk->table))
		walk->table.symbols = NULL;
	else if (elf_section_named(&program->image, ".gnu.version", &versions))
		(void)LIBDW_FAILS(!(walk->versions = elf_getdata(versions.scn, NULL)));
}

/* Names such as $x only tell arm64's code from its data. */
static bool is_label(const struct symbol_walk *walk, const GElf_Sym *entry, struct span name)
{
	struct elf_section section;

	if (GELF_ST_TYPE(entry->st_info) != STT_NOTYPE || name.data[0] == '$' ||
	    GELF_ST_VISIBILITY(entry->st_other) == STV_HIDDEN ||
	    !elf_section_at(walk->file, entry->st_shndx, &section))
		return false;

	const char *place = elf_section_name(walk->file, &section);

	return place && (strstr(place, "text") || strstr(place, "data"));
}

bool symbol_walk_next(struct symbol_walk *walk, struct program_symbol *symbol)
{
	struct span name, version;
	GElf_Sym entry;

	while (walk->table.symbols && elf_symtab_get(&walk->table, ++walk->index, &entry, &name)) {
		int type = GELF_ST_TYPE(entry.st_info);
		GElf_Versym flags = 0;
		bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;

		if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS || !name.size ||
		    !(is_function || type == STT_OBJECT ||
		      (walk->with_labels && is_label(walk, &entry, name))))
			continue;
		gelf_getversym(walk->versions, (int)walk->index, &flags);

		/* .symtab spells the default version name@@VERSION, and others name@VERSION. */
		bool is_old = span_split(&name, '@', &version) && !span_take_prefix(&version, "@");

		*symbol = (struct program_symbol){
			.name = name,
			.address = entry.st_value,
			.size = entry.st_size,
			.is_function = is_function,
			.is_indirect = type == STT_GNU_IFUNC,
			.is_old_version = is_old || (flags & VERSION_HIDDEN),
		};
		return true;
	}
	return false;
}

bool program_symbol_at(const struct program *program, u64 address, struct program_symbol *symbol)
{
	struct symbol_walk walk;

	for (symbol_walk_start(program, &walk); symbol_walk_next(&walk, symbol);)
		if (address - symbol->address < MAX(symbol->size, 1))
			return true;
	return false;
}

bool program_symbol_address(const struct program *program, const char *name, u64 *address)
{
	return elf_symbol_address(&program->image, name, address) ||
	       (program->debug.elf && elf_symbol_address(&program->debug, name, address));
}

bool program_unique_symbol(const struct program *program, const char *name, u64 *address)
{
	struct program_symbol symbol;
	struct symbol_walk walk;
	bool found = false;

	for (symbol_walk_start(program, &walk); symbol_walk_next(&walk, &symbol);) {
		if (!span_equals(symbol.name, name))
			continue;
		if (found && *address != symbol.address)
			return false;
		*address = symbol.address;
		found = true;
	}
	return found;
}

bool program_has_code_at(const struct program *program, u64 address)
{
	GElf_Phdr header;

	for (int i = 0; address && gelf_getphdr(program->image.elf, i, &header); i++)
		if (header.p_type == PT_LOAD && (header.p_flags & PF_X) &&
		    address - header.p_vaddr < header.p_memsz)
			return true;
	return false;
}

bool program_address_of(const struct program *program, u64 offset, u64 *address)
{
	vec_for_each(segment, &program->image.segments) {
		*address = segment->address + (offset - segment->offset);
		if (offset - segment->offset < segment->file_size)
			return true;
	}
	return false;
}
