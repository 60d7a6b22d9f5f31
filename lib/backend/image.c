/* Checking the bounds of each format of image, and finding its constructors. */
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

static gpusync_status check_bundle(struct bytes image)
{
    uint64_t offset = strlen(BUNDLE_MAGIC);
    uint64_t count = 0;
    TRY(read_at(image, offset, &count, sizeof count, "the bundle header"));
    for (offset += sizeof count; count > 0; count--) {
        struct {
            uint64_t offset;
            uint64_t size;
            uint64_t name_size;
        } entry;
        TRY(read_at(image, offset, &entry, sizeof entry, "the bundle's table"));
        TRY(inside(image, offset + sizeof entry, entry.name_size, "a target's name"));
        TRY(inside(image, entry.offset, entry.size, "a code object"));
        offset += sizeof entry + entry.name_size;
    }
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
