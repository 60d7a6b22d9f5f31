#include "code_object.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "numbers.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define NOTE_OF_METADATA 32
#define ABSOLUTE_RELOCATION 3
#define RELATIVE_RELOCATION 13
#define USES_DYNAMIC_STACK (1U << 11)
#define DEFAULT_STACK_SIZE 1024
#define LDS_PER_UNIT 65536
#define SIMDS_PER_UNIT 4
#define SGPRS_PER_SIMD 800

static const void *at(const void *start, uint64_t offset)
{
    return (const char *)start + offset;
}

static const Elf64_Ehdr *select_file(const struct target *target, const void *image)
{
    if (memcmp(image, ELFMAG, SELFMAG) == 0) {
        const Elf64_Ehdr *file = image;
        return (file->e_flags & 0xFF) == target->machine ? file : NULL;
    }
    struct {
        uint64_t offset;
        uint64_t size;
        uint64_t name_size;
    } entry;
    DEMAND(memcmp(image, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) == 0);
    const uint64_t *count = at(image, strlen(BUNDLE_MAGIC));
    const void *next = count + 1;
    for (uint64_t i = 0; i < *count; i++) {
        memcpy(&entry, next, sizeof entry);
        if (entry.size && select_file(target, at(image, entry.offset)))
            return at(image, entry.offset);
        next = at(next, sizeof entry + entry.name_size);
    }
    return NULL;
}

/* A file has at most one section of each type that matters here. */
static const Elf64_Shdr *find_section(const Elf64_Ehdr *file, uint32_t type)
{
    static const Elf64_Shdr empty;
    const Elf64_Shdr *sections = at(file, file->e_shoff);
    for (size_t i = 0; i < file->e_shnum; i++)
        if (sections[i].sh_type == type)
            return &sections[i];
    return &empty;
}

static void relocate(const struct code_object *object)
{
    const Elf64_Shdr *section = find_section(object->file, SHT_RELA);
    const Elf64_Rela *relocations = at(object->file, section->sh_offset);
    const Elf64_Sym *symbols = at(object->file, find_section(object->file, SHT_DYNSYM)->sh_offset);
    for (size_t i = 0; i < section->sh_size / sizeof *relocations; i++) {
        const Elf64_Rela *one = &relocations[i];
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(one->r_info)];
        const uint64_t type = ELF64_R_TYPE(one->r_info);
        const uint64_t value = object->region.address + symbol->st_value + (uint64_t)one->r_addend;
        DEMAND(type == RELATIVE_RELOCATION || (type == ABSOLUTE_RELOCATION && symbol->st_shndx));
        memcpy(object->region.bytes + one->r_offset, &value, sizeof value);
    }
}

struct code_object *code_object_load(const struct target *target, int device, const void *image)
{
    const Elf64_Ehdr *file = select_file(target, image);
    if (!file)
        return NULL;
    const Elf64_Phdr *segments = at(file, file->e_phoff);
    size_t size = sizeof *file;
    for (size_t i = 0; i < file->e_phnum; i++)
        size = larger(size, segments[i].p_vaddr + segments[i].p_memsz);
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    DEMAND(bytes != MAP_FAILED);
    for (size_t i = 0; i < file->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            memcpy(bytes + segments[i].p_vaddr, at(file, segments[i].p_offset),
                   segments[i].p_filesz);

    struct code_object *object = allocate_filled(sizeof *object, 0);
    object->target = target;
    object->file = file;
    region_add_constants(&object->region, bytes, size, device);
    object->decoded = (struct instruction **)allocate_filled((size / 4 + 1) * sizeof(void *), 0);
    relocate(object);
    return object;
}

void code_object_destroy(struct code_object *object)
{
    while (object->kernels) {
        struct kernel *kernel = object->kernels;
        object->kernels = kernel->next;
        free(kernel);
    }
    for (size_t i = 0; i < object->region.size / 4; i++)
        instruction_destroy(object->decoded[i]);
    region_remove(&object->region);
    munmap(object->region.bytes, object->region.size);
    free((void *)object->decoded);
    free(object);
}

const Elf64_Sym *code_object_symbol(const struct code_object *object, const char *name)
{
    const Elf64_Ehdr *file = object->file;
    const Elf64_Shdr *sections = at(file, file->e_shoff);
    const Elf64_Shdr *table = find_section(file, SHT_DYNSYM);
    const Elf64_Sym *symbols = at(file, table->sh_offset);
    const char *names = at(file, sections[table->sh_link].sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
        if (strcmp(names + symbols[i].st_name, name) == 0)
            return &symbols[i];
    return NULL;
}

static uint32_t round_up(uint32_t value, uint32_t granule)
{
    return (value + granule - 1) / granule * granule;
}

static void count_registers(struct kernel *kernel)
{
    const struct descriptor *descriptor = kernel->descriptor;
    const uint32_t vectors = 8 * ((uint32_t)field(descriptor->rsrc1, 0, 6) + 1);
    kernel->registers[VGPR] = vectors;
    kernel->registers[SGPR] = VCC;
    if (kernel->object->target->generation > 9)
        return;
    kernel->registers[VGPR] = 4 * ((uint32_t)field(descriptor->rsrc3, 0, 6) + 1);
    kernel->registers[AGPR] = vectors - kernel->registers[VGPR];
    kernel->registers[SGPR] = round_up(8 * ((uint32_t)field(descriptor->rsrc1, 6, 4) + 1), 16);
}

const struct kernel *code_object_kernel(struct code_object *object, const char *name)
{
    char descriptor_name[sizeof object->kernels->name + sizeof ".kd"];
    snprintf(descriptor_name, sizeof descriptor_name, "%s.kd", name);
    const Elf64_Sym *symbol = code_object_symbol(object, descriptor_name);
    if (!symbol)
        return NULL;
    struct kernel *kernel = allocate_filled(sizeof *kernel, 0);
    const struct descriptor *descriptor = at(object->region.bytes, symbol->st_value);
    *kernel = (struct kernel){.next = object->kernels,
                              .object = object,
                              .descriptor = descriptor,
                              .scratch_size = descriptor->scratch_size};
    snprintf(kernel->name, sizeof kernel->name, "%s", name);
    if (descriptor->properties & USES_DYNAMIC_STACK)
        kernel->scratch_size = (uint32_t)larger(kernel->scratch_size, DEFAULT_STACK_SIZE);
    count_registers(kernel);
    const Elf64_Nhdr *note = at(object->file, find_section(object->file, SHT_NOTE)->sh_offset);
    DEMAND(note->n_type == NOTE_OF_METADATA);
    metadata_read(at(note + 1, round_up(note->n_namesz, 4)), note->n_descsz, kernel);
    return object->kernels = kernel;
}

uint32_t kernel_blocks_per_unit(const struct kernel *kernel, uint32_t threads, size_t shared_bytes,
                                uint32_t extra_sgprs)
{
    const struct target *target = kernel->object->target;
    const uint32_t *registers = kernel->registers;
    const uint32_t vectors = round_up(registers[VGPR] + registers[AGPR], target->vgpr_granule);
    const uint32_t waves_per_block = round_up(threads, target->width) / target->width;
    uint64_t waves = smaller(target->waves_per_simd, target->vgprs_per_simd / vectors);
    if (target->generation == 9)
        waves = smaller(waves, SGPRS_PER_SIMD / (registers[SGPR] + extra_sgprs));
    return (uint32_t)smaller(SIMDS_PER_UNIT * waves / waves_per_block,
                             LDS_PER_UNIT / larger(kernel->descriptor->lds_size + shared_bytes, 1));
}
