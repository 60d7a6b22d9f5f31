/* Checking the bounds of each format of image, and finding what drivers do not tell of it. */
#include "backend/image.h"

#include <ctype.h>
#include <elf.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_BUNDLE_MAGIC "CCOB"
#define FATBIN_MAGIC "\x50\xED\x55\xBA"

struct bytes {
    const char *start;
    size_t size;
};

static bool starts_with(struct bytes image, const char *magic)
{
    return image.size >= strlen(magic) && memcmp(image.start, magic, strlen(magic)) == 0;
}

static gpusync_status inside(struct bytes image, uint64_t offset, uint64_t size, const char *what)
{
    if (offset > image.size || size > image.size - offset)
        return FAIL(GPUSYNC_BAD_FORMAT,
                    "the image is truncated: it has %zu bytes, but %s needs %llu at offset %llu",
                    image.size, what, (unsigned long long)size, (unsigned long long)offset);
    return GPUSYNC_OK;
}

static gpusync_status read_at(struct bytes image, uint64_t offset, void *to, size_t size,
                              const char *what)
{
    TRY(inside(image, offset, size, what));
    memcpy(to, image.start + offset, size);
    return GPUSYNC_OK;
}

static gpusync_status check_elf(struct bytes image, gpusync_backend *target)
{
    Elf64_Ehdr header;
    TRY(read_at(image, 0, &header, sizeof header, "the ELF header"));
    if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
        (header.e_phnum && header.e_phentsize != sizeof(Elf64_Phdr)) ||
        (header.e_shnum && header.e_shentsize != sizeof(Elf64_Shdr)) ||
        header.e_shstrndx > header.e_shnum)
        return FAIL(GPUSYNC_BAD_FORMAT, "the image is corrupt: it has no valid 64-bit ELF header");
    *target = GPUSYNC_BACKEND_CPU;
    if (header.e_machine == EM_CUDA || header.e_machine == EM_AMDGPU)
        *target = header.e_machine == EM_CUDA ? GPUSYNC_BACKEND_CUDA : GPUSYNC_BACKEND_HIP;

    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        TRY(read_at(image, header.e_phoff + i * sizeof segment, &segment, sizeof segment,
                    "the segment table"));
        TRY(inside(image, segment.p_offset, segment.p_filesz, "a segment"));
    }
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        TRY(read_at(image, header.e_shoff + i * sizeof section, &section, sizeof section,
                    "the section table"));
        /* Vendors' own section types may have a size but no bytes. */
        if (section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC)
            TRY(inside(image, section.sh_offset, section.sh_size, "a section"));
    }
    return GPUSYNC_OK;
}

/* A walk through a bundle's code objects. */
struct bundle {
    uint64_t left;
    uint64_t offset; /* of the next entry in its table */
};

static gpusync_status open_bundle(struct bytes image, struct bundle *bundle)
{
    bundle->offset = strlen(BUNDLE_MAGIC) + sizeof bundle->left;
    return read_at(image, strlen(BUNDLE_MAGIC), &bundle->left, sizeof bundle->left,
                   "the bundle header");
}

static gpusync_status next_in_bundle(struct bytes image, struct bundle *bundle, struct bytes *code)
{
    struct {
        uint64_t offset;
        uint64_t size;
        uint64_t name_size;
    } entry;
    TRY(read_at(image, bundle->offset, &entry, sizeof entry, "the bundle's table"));
    TRY(inside(image, bundle->offset + sizeof entry, entry.name_size, "a target's name"));
    TRY(inside(image, entry.offset, entry.size, "a code object"));
    bundle->offset += sizeof entry + entry.name_size;
    bundle->left--;
    *code = (struct bytes){image.start + entry.offset, entry.size};
    return GPUSYNC_OK;
}

static gpusync_status check_bundle(struct bytes image)
{
    struct bundle bundle;
    struct bytes code;
    TRY(open_bundle(image, &bundle));
    while (bundle.left > 0)
        TRY(next_in_bundle(image, &bundle, &code));
    return GPUSYNC_OK;
}

/* The total size has 32 bits in version 2 and 64 after it. Version 1 has none. */
static gpusync_status check_compressed_bundle(struct bytes image)
{
    uint16_t version = 0;
    uint64_t total = 0;
    TRY(read_at(image, 4, &version, sizeof version, "the bundle header"));
    if (version >= 2)
        TRY(read_at(image, 8, &total, version == 2 ? sizeof(uint32_t) : sizeof total,
                    "the bundle header"));
    return inside(image, 0, total, "the compressed bundle");
}

static gpusync_status check_fatbin(struct bytes image)
{
    struct {
        uint32_t magic;
        uint16_t version;
        uint16_t header_size;
        uint64_t size;
    } header;
    TRY(read_at(image, 0, &header, sizeof header, "the fatbin header"));
    return inside(image, header.header_size, header.size, "the fatbin");
}

gpusync_status gpusync_image_check(gpusync_backend backend, const void *image, size_t size)
{
    const struct bytes bytes = {image, size};
    gpusync_backend target = GPUSYNC_BACKEND_HIP;
    if (starts_with(bytes, ELFMAG)) {
        TRY(check_elf(bytes, &target));
    } else if (starts_with(bytes, BUNDLE_MAGIC)) {
        TRY(check_bundle(bytes));
    } else if (starts_with(bytes, COMPRESSED_BUNDLE_MAGIC)) {
        TRY(check_compressed_bundle(bytes));
    } else if (starts_with(bytes, FATBIN_MAGIC)) {
        TRY(check_fatbin(bytes));
        target = GPUSYNC_BACKEND_CUDA;
    } else if (memmem(image, strnlen(image, size), ".target sm_", strlen(".target sm_"))) {
        target = GPUSYNC_BACKEND_CUDA;
    } else {
        return FAIL(
            GPUSYNC_BAD_FORMAT,
            "these %zu bytes are not a kernel image: not ELF, an offload bundle, a fatbin or PTX",
            size);
    }
    if (target != backend)
        return FAIL(GPUSYNC_BAD_FORMAT, "the image is for another target: %s, not %s",
                    gpusync_backend_name(target), gpusync_backend_name(backend));
    return GPUSYNC_OK;
}

static gpusync_status read_section(struct bytes file, const Elf64_Ehdr *header, uint64_t index,
                                   Elf64_Shdr *section)
{
    return read_at(file, header->e_shoff + index * sizeof *section, section, sizeof *section,
                   "the section table");
}

static bool names_descriptor(struct bytes file, uint64_t offset, const char *kernel)
{
    return inside(file, offset, strlen(kernel) + sizeof ".kd", "a name") == GPUSYNC_OK &&
           memcmp(file.start + offset, kernel, strlen(kernel)) == 0 &&
           memcmp(file.start + offset + strlen(kernel), ".kd", sizeof ".kd") == 0;
}

/* What matters here of an AMD kernel's descriptor, which is its symbol NAME.kd. */
struct descriptor {
    uint8_t unread[48];
    uint32_t resources;
    uint32_t more_resources;
    uint16_t properties;
};

static gpusync_status read_descriptor(struct bytes file, const char *kernel,
                                      struct descriptor *descriptor)
{
    Elf64_Ehdr header;
    Elf64_Shdr symbols = {0};
    Elf64_Shdr names;
    if (!starts_with(file, ELFMAG))
        return GPUSYNC_NOT_FOUND;
    TRY(read_at(file, 0, &header, sizeof header, "the ELF header"));
    for (size_t i = 0; i < header.e_shnum && symbols.sh_type != SHT_DYNSYM; i++)
        TRY(read_section(file, &header, i, &symbols));
    if (header.e_machine != EM_AMDGPU || symbols.sh_type != SHT_DYNSYM)
        return GPUSYNC_NOT_FOUND;
    TRY(read_section(file, &header, symbols.sh_link, &names));
    for (uint64_t at = 0; at < symbols.sh_size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        Elf64_Shdr home;
        TRY(read_at(file, symbols.sh_offset + at, &symbol, sizeof symbol, "a symbol"));
        if (!names_descriptor(file, names.sh_offset + symbol.st_name, kernel))
            continue;
        TRY(read_section(file, &header, symbol.st_shndx, &home));
        return read_at(file, home.sh_offset + symbol.st_value - home.sh_addr, descriptor,
                       sizeof *descriptor, "a kernel's descriptor");
    }
    return GPUSYNC_NOT_FOUND;
}

/* The descriptor counts them in eights, and the hardware gives them out in sixteens. */
static uint32_t scalar_registers_in(struct bytes file, const char *kernel)
{
    const uint16_t has_waves_of_32 = 1U << 10;
    struct descriptor descriptor;
    if (read_descriptor(file, kernel, &descriptor) || (descriptor.properties & has_waves_of_32))
        return 0;
    return ((descriptor.resources >> 6 & 0xF) / 2 + 1) * 16;
}

uint32_t gpusync_image_scalar_registers(const void *image, size_t size, const char *kernel)
{
    const struct bytes bytes = {image, size};
    struct bundle bundle;
    struct bytes code;
    if (!starts_with(bytes, BUNDLE_MAGIC) || open_bundle(bytes, &bundle))
        return scalar_registers_in(bytes, kernel);
    uint32_t most = 0;
    while (bundle.left > 0 && next_in_bundle(bytes, &bundle, &code) == GPUSYNC_OK) {
        const uint32_t count = scalar_registers_in(code, kernel);
        most = count > most ? count : most;
    }
    return most;
}

static struct image_hook read_hook(const char *name, const char *end)
{
    struct image_hook hook = {.name = name};
    for (; name < end && (isalnum((unsigned char)*name) || *name == '_' || *name == '$'); name++)
        hook.priority =
            isdigit((unsigned char)*name) ? hook.priority * 10 + (uint64_t)(*name - '0') : 0;
    hook.length = (size_t)(name - hook.name);
    return hook;
}

static bool is_listed(const struct image_hook *hooks, size_t count, struct image_hook hook)
{
    for (size_t i = 0; i < count; i++)
        if (hooks[i].length == hook.length && memcmp(hooks[i].name, hook.name, hook.length) == 0)
            return true;
    return false;
}

gpusync_status gpusync_image_find_hooks(const void *image, size_t size, const char *prefix,
                                        struct image_hook **hooks, size_t *count)
{
    const char *end = (const char *)image + size;
    struct image_hook *list = NULL;
    size_t listed = 0;
    for (const char *at = image; (at = memmem(at, (size_t)(end - at), prefix, strlen(prefix)));) {
        const struct image_hook hook = read_hook(at, end);
        at += hook.length;
        if (hook.length >= IMAGE_HOOK_NAME_SIZE || !isdigit((unsigned char)at[-1]) ||
            is_listed(list, listed, hook))
            continue;
        struct image_hook *longer = realloc(list, (listed + 1) * sizeof *list);
        if (!longer) {
            free(list);
            return OUT_OF_MEMORY();
        }
        list = longer;
        size_t place = listed++;
        for (; place > 0 && list[place - 1].priority > hook.priority; place--)
            list[place] = list[place - 1];
        list[place] = hook;
    }
    *hooks = list;
    *count = listed;
    return GPUSYNC_OK;
}
