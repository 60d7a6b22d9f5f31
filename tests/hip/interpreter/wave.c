/* A wave's life: its first registers, and its turns. */
#include "wave.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "launch.h"
#include "numbers.h"

static const struct wave *running;
static const struct instruction *executing;

void stop(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fputs("interpreter: ", stderr);
    vfprintf(stderr, format, values);
    va_end(values);
    if (running) {
        const struct block *block = running->block;
        fprintf(stderr, "\n  in %s, block (%u, %u, %u), wave %u, before %#lx: %s",
                block->kernel->name, block->id[0], block->id[1], block->id[2], running->number,
                running->pc - block->kernel->object->region.address,
                executing ? executing->text : "");
    }
    fputs("\n", stderr);
    abort();
}

/* The descriptor has a bit for each value that it wants. They follow each other from s0 on. */
static void set_scalars(struct wave *wave)
{
    const struct block *block = wave->block;
    const struct descriptor *descriptor = block->kernel->descriptor;
    const struct {
        uint32_t words;
        uint64_t value[2];
    } offered[] = {{4, {0}}, /* scratch's buffer resource */
                   {2, {(uintptr_t)block->launch->dispatched}},
                   {2, {0}}, /* the queue */
                   {2, {(uintptr_t)block->launch->arguments}},
                   {2, {0}}, /* the dispatch's id */
                   {2, {0}}, /* flat scratch's base */
                   {1, {block->kernel->scratch_size}}};
    uint32_t *next = wave->sgprs;
    for (size_t i = 0; i < COUNT_OF(offered); i++)
        if (field(descriptor->properties, i, 1))
            next = mempcpy(next, offered[i].value, offered[i].words * sizeof *next);

    if (block->kernel->object->target->generation >= 12) {
        wave->sgprs[TTMP + 9] = block->id[0];
        wave->sgprs[TTMP + 7] = block->id[1] | block->id[2] << 16;
        return;
    }
    next = wave->sgprs + field(descriptor->rsrc2, 1, 5);
    for (uint32_t axis = 0; axis < 3; axis++)
        if (field(descriptor->rsrc2, 7 + axis, 1))
            *next++ = block->id[axis];
}

static void set_thread_ids(struct wave *wave)
{
    const struct kernel *kernel = wave->block->kernel;
    const uint16_t *sizes = wave->block->launch->packet.block;
    const uint32_t axes = 1 + (uint32_t)field(kernel->descriptor->rsrc2, 11, 2);
    for (uint32_t lane = 0; lane < wave->width; lane++) {
        uint32_t rest = wave->number * wave->width + lane;
        for (uint32_t axis = 0; axis < axes; rest /= sizes[axis++]) {
            if (axis > 0 && kernel->object->target->packs_thread_ids)
                wave->vgprs[0][lane] |= rest % sizes[axis] << 10 * axis;
            else
                wave->vgprs[axis][lane] = rest % sizes[axis];
        }
    }
}

struct wave *wave_create(struct block *block, uint32_t number)
{
    const struct kernel *kernel = block->kernel;
    const uint32_t width = kernel->object->target->width;
    const uint32_t vectors = kernel->registers[VGPR] + kernel->registers[AGPR];
    struct wave *wave = allocate_filled(sizeof *wave, 0);
    *wave =
        (struct wave){.pc = (uintptr_t)kernel->descriptor + (uint64_t)kernel->descriptor->entry,
                      .block = block,
                      .number = number,
                      .width = width,
                      .vgprs = allocate_filled(vectors * sizeof *wave->vgprs, POISON),
                      .scratch = allocate_filled((uint64_t)width * kernel->scratch_size, POISON)};
    memset(wave->sgprs, POISON, NULL_REGISTER * sizeof *wave->sgprs);
    write_mask(wave, EXEC, low_bits(threads_per_block(block->launch) - number * width));
    set_scalars(wave);
    set_thread_ids(wave);
    return wave;
}

void wave_destroy(struct wave *wave)
{
    free(wave->vgprs);
    free(wave->scratch);
    free(wave);
}

bool wave_can_run(const struct wave *wave)
{
    return wave->wakes_at_ns <= device_time.now_ns &&
           !(wave->awaits_barrier && wave->phase == wave->block->phase);
}

static const struct instruction *fetch(struct code_object *object, uint64_t pc)
{
    const uint64_t offset = pc - object->region.address;
    if (offset >= object->region.size || offset % 4)
        stop("a jump has left the code");
    struct instruction **decoded = &object->decoded[offset / 4];
    if (!*decoded) {
        executing = NULL;
        *decoded =
            decode(object->target, object->region.bytes + offset, object->region.size - offset);
    }
    return *decoded;
}

void wave_run(struct wave *wave, uint32_t most)
{
    const struct kernel *kernel = wave->block->kernel;
    running = wave;
    wave->yields = false;
    for (; most > 0 && !wave->yields; most--) {
        const struct instruction *instruction = executing = fetch(kernel->object, wave->pc);
        wave->pc += instruction->size;
        for (enum operand_kind kind = SGPR; kind <= AGPR; kind++)
            if (instruction->registers[kind] > kernel->registers[kind])
                stop("a register is beyond the %u that the kernel has", kernel->registers[kind]);
        wave->watchfulness -= wave->watchfulness > 0;
        instruction->execute(wave, instruction);
    }
    running = NULL;
}
