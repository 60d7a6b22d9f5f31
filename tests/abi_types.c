/* The layouts and values that have been released. Lines may be added here, but never changed.
 * Private ones count too: they are compiled into users' kernels. */
#include <gpusync/device/types.h>
#include <gpusync/gpusync.h>
#include <gpusync/private/cpu_executor.h>
#include <gpusync/private/state.h>

#define FIXED(size, align) \
    _Static_assert(sizeof(TYPE) == (size) && _Alignof(TYPE) == (align), "size")
#define GROWS(size, align) \
    _Static_assert(sizeof(TYPE) >= (size) && _Alignof(TYPE) == (align), "size")
#define AT(member, offset) _Static_assert(offsetof(TYPE, member) == (offset), #member)
#define IS(name, value) _Static_assert(GPUSYNC_##name == (value), #name)

// clang-format off
#define TYPE gpusync_team
FIXED(12, 4); AT(size, 0); AT(rank, 4); AT(stride, 8);
#undef TYPE
#define TYPE gpusync_grid_view
FIXED(48, 8); AT(state, 0); AT(control, 8); AT(max_blocks, 16); AT(priv_layout, 20);
#undef TYPE
#define TYPE gpusync_window_view
FIXED(64, 8); AT(bases, 0); AT(base, 8); AT(spacing, 16); AT(size, 24); AT(lsa_rank, 32);
AT(lsa_size, 36); AT(world_rank, 40); AT(world_size, 44);
#undef TYPE
#define TYPE gpusync_lsa_view
FIXED(96, 8); AT(window, 0); AT(control, 64); AT(indices, 72); AT(priv_layout, 76);
AT(priv_local, 80);
#undef TYPE
#define TYPE gpusync_signal_view
FIXED(128, 8); AT(words, 0); AT(control, 8); AT(count, 16); AT(priv_layout, 20); AT(priv_scope, 24);
AT(priv_can_add, 28); AT(priv_offset, 32); AT(priv_window, 40);
#undef TYPE
#define TYPE gpusync_notifier_view
FIXED(192, 8); AT(grid, 0); AT(priv_lsa, 48); AT(priv_value, 144); AT(priv_value_scope, 152);
AT(priv_max_scope, 156);
#undef TYPE
#define TYPE gpusync_world_view
FIXED(256, 8); AT(lsa, 0); AT(priv_proxy, 96);
#undef TYPE
#define TYPE gpusync_device_info
FIXED(256, 8); AT(backend, 0); AT(device, 4); AT(warp_width, 8); AT(multiprocessors, 12);
AT(name, 16); AT(bus_id, 144);
#undef TYPE
#define TYPE gpusync_context_options
GROWS(96, 8); AT(size, 0); AT(backend, 8); AT(device, 12); AT(label, 16); AT(trace_dir, 24);
AT(warn_after_ns, 32); AT(abort_after_ns, 40); AT(on_warning, 48); AT(user, 56);
AT(max_objects, 64); AT(cpu_warp_width, 68); AT(cpu_resident_blocks, 72);
AT(cpu_advertised_blocks, 76); AT(cpu_seed, 80); AT(cpu_stack_bytes, 88);
#undef TYPE
#define TYPE gpusync_domain_options
GROWS(40, 8); AT(size, 0); AT(rank, 8); AT(ranks, 12); AT(allgather, 16); AT(user, 24);
AT(world_rank, 32); AT(world_size, 36);
#undef TYPE
#define TYPE gpusync_allocator
FIXED(24, 8); AT(alloc, 0); AT(free, 8); AT(user, 16);
#undef TYPE
#define TYPE gpusync_options
GROWS(56, 8); AT(size, 0); AT(name, 8); AT(timeout_ns, 16); AT(allocator, 24); AT(memory, 32);
AT(memory_size, 40); AT(count, 48); AT(flags, 52);
#undef TYPE
#define TYPE gpusync_launch_options
GROWS(56, 8); AT(size, 0); AT(grid, 8); AT(block, 20); AT(shared_bytes, 32); AT(stream, 40);
AT(flags, 48);
#undef TYPE
#define TYPE gpusync_scratch
FIXED(1024, 8);
#undef TYPE
#define TYPE gpusync_group
FIXED(96, 8);
#undef TYPE
#define TYPE gpusync_grid_session
FIXED(256, 8);
#undef TYPE
#define TYPE gpusync_lsa_session
FIXED(320, 8);
#undef TYPE
#define TYPE gpusync_signal_session
FIXED(144, 8);
#undef TYPE
#define TYPE gpusync_system_session
FIXED(608, 8);
#undef TYPE
#define TYPE gpusync_notifier_session
FIXED(656, 8);
#undef TYPE
#define TYPE gpusync_world_session
FIXED(368, 8);
#undef TYPE
#define TYPE gpusync_priv_record
FIXED(256, 8); AT(sequence, 0); AT(ticket, 8); AT(state, 16); AT(status, 24); AT(waited_ns, 32);
AT(object, 40); AT(kind, 48); AT(detail, 56); AT(index, 64); AT(block, 72); AT(grid, 80);
AT(peer, 88); AT(expected, 96); AT(seen, 104); AT(participants, 112); AT(missing, 120);
AT(unstarted, 128); AT(range_count, 136); AT(address, 144); AT(last_epoch, 152); AT(ranges, 160);
#undef TYPE
#define TYPE gpusync_priv_ledger
FIXED(2064, 8); AT(tickets, 0); AT(overflow, 8); AT(busy, 16);
#undef TYPE
#define TYPE gpusync_priv_trace
FIXED(73984, 8); AT(magic, 0); AT(version, 8); AT(controls, 16); AT(pid, 24); AT(failed, 32);
AT(overflow, 40); AT(host_overflow, 48); AT(ns_per_tick_q16, 56); AT(ledger, 64); AT(device, 128);
AT(label, 192); AT(records, 256);
#undef TYPE
#define TYPE gpusync_control
FIXED(512, 8); AT(status, 0); AT(foreign_layout, 8); AT(context_failed, 16); AT(abort, 24);
AT(timeout_ns, 32); AT(id, 40); AT(trace, 48); AT(fault_claim, 56); AT(type, 64);
AT(world_rank, 72); AT(lsa_rank, 80); AT(world_size, 88); AT(lsa_size, 96); AT(address, 104);
AT(stride, 112); AT(name, 192); AT(fault, 256);
#undef TYPE
#define TYPE gpusync_priv_grid_line
FIXED(256, 8); AT(counter, 0); AT(sum, 24); AT(mail, 32); AT(last_sum, 128); AT(status, 136);
AT(reporter, 144); AT(value, 152); AT(applicants, 160); AT(residents, 168); AT(answered, 176);
#undef TYPE
#define TYPE gpusync_priv_grid_slot
FIXED(32, 8); AT(stamp, 0); AT(vote, 8); AT(own, 16);
#undef TYPE
#define TYPE gpusync_priv_lsa_head
FIXED(32, 8); AT(vote, 0); AT(reporter, 8); AT(value, 16); AT(mail, 24);
#undef TYPE
#define TYPE gpusync_priv_cpu_block
FIXED(72, 8); AT(id, 0); AT(dim, 12); AT(grid_dim, 24); AT(warp_width, 36); AT(seeded, 40);
AT(dynamic_shared, 48); AT(request, 56); AT(shared, 64);
#undef TYPE
#define TYPE gpusync_priv_cpu_thread
FIXED(24, 8); AT(id, 0); AT(lane, 12); AT(block, 16);
#undef TYPE
#define TYPE gpusync_priv_cpu_kernel
FIXED(24, 8); AT(version, 0); AT(argument_size, 8); AT(enter, 16);
#undef TYPE

IS(OK, 0); IS(TIMEOUT, 1); IS(ABORTED, 2); IS(MISUSE, 3); IS(NOT_RESIDENT, 4); IS(NO_MEMORY, 5);
IS(UNSUPPORTED, 6); IS(NOT_FOUND, 7); IS(BAD_FORMAT, 8); IS(MISMATCH, 9); IS(PEER_FAILED, 10);
IS(DEADLOCK, 11); IS(SYSTEM_ERROR, 12); IS(SCOPE_THREAD, 0); IS(SCOPE_WARP, 1); IS(SCOPE_BLOCK, 2);
IS(SCOPE_AGENT, 3); IS(SCOPE_SYSTEM, 4); IS(ORDER_RELAXED, 0); IS(ORDER_ACQUIRE, 1);
IS(ORDER_RELEASE, 2); IS(ORDER_ACQ_REL, 3); IS(OP_SUM, 0); IS(OP_MIN, 1); IS(OP_MAX, 2);
IS(OP_AND, 3); IS(OP_OR, 4); IS(EQ, 0); IS(NE, 1); IS(LT, 2); IS(LE, 3); IS(GT, 4); IS(GE, 5);
IS(REACHED, 6); IS(TIMEOUT_DEFAULT, 0); IS(TIMEOUT_IDLE, 0xffffffffffffffff); IS(STATE_ALIGN, 128);
IS(BACKEND_AUTO, 0); IS(BACKEND_CPU, 1); IS(BACKEND_CUDA, 2); IS(BACKEND_HIP, 3);
IS(MEMORY_DEVICE, 0); IS(MEMORY_FINE_GRAINED, 1); IS(MEMORY_UNCACHED, 2); IS(MEMORY_MANAGED, 3);
IS(MEMORY_PINNED, 4); IS(MEMORY_HOST, 5); IS(FLAG_ATTACH, 1); IS(FLAG_HOST, 2); IS(FLAG_ADD, 4);
IS(LAUNCH_UNCHECKED, 1); IS(LAUNCH_COOPERATIVE, 2); IS(REPORT_JSON, 1); IS(REPORT_HISTORY, 2);
IS(MAX_RANKS, 1024); IS(STORAGE_SCRATCH, 0); IS(STORAGE_GROUP, 1); IS(STORAGE_GRID_SESSION, 2);
IS(STORAGE_LSA_SESSION, 3); IS(STORAGE_SIGNAL_SESSION, 4); IS(STORAGE_SYSTEM_SESSION, 5);
IS(STORAGE_NOTIFIER_SESSION, 6); IS(STORAGE_WORLD_SESSION, 7); IS(SPAN_IDS, 15);
IS(SCRATCH_SIZE, 1024); IS(GROUP_SIZE, 96); IS(GRID_SESSION_SIZE, 256); IS(LSA_SESSION_SIZE, 320);
IS(SIGNAL_SESSION_SIZE, 144); IS(SYSTEM_SESSION_SIZE, 608); IS(NOTIFIER_SESSION_SIZE, 656);
IS(WORLD_SESSION_SIZE, 368); IS(SESSION_ALIGN, 8); IS(PRIV_MAX_WARPS, 32);
IS(PRIV_WAIT_UNRECORDED, 0); IS(PRIV_WAIT_GRID, 1); IS(PRIV_WAIT_GRID_SUM, 2);
IS(PRIV_WAIT_ROLL_CALL, 3); IS(PRIV_WAIT_BROADCAST, 4); IS(PRIV_WAIT_DISCOVERY, 5);
IS(PRIV_WAIT_SPAN, 6); IS(PRIV_WAIT_LSA, 7); IS(PRIV_WAIT_LINK_CHECK, 8); IS(PRIV_WAIT_SIGNAL, 9);
IS(PRIV_WAIT_HOST_SIGNAL, 10); IS(PRIV_WAIT_WORLD, 11); IS(PRIV_WAIT_PROXY, 12);
IS(PRIV_RECORD_EMPTY, 0); IS(PRIV_RECORD_WAITING, 1); IS(PRIV_RECORD_IDLE, 2);
IS(PRIV_RECORD_DONE, 3); IS(PRIV_RECORD_FAILED, 4); IS(PRIV_TYPE_GRID, 0);
IS(PRIV_TYPE_NOTIFIER, 1); IS(PRIV_TYPE_LSA, 2); IS(PRIV_TYPE_SIGNAL, 3); IS(PRIV_TYPE_WORLD, 4);
IS(PRIV_STAGE_GPU, 0); IS(PRIV_STAGE_NETWORK, 1); IS(PRIV_STAGE_RELEASING, 2);
IS(PRIV_STAGE_DONE, 3); IS(PRIV_WHY_NONE, 0); IS(PRIV_WHY_BLOCKS, 1); IS(PRIV_WHY_INDEX, 2);
IS(PRIV_WHY_ORDER, 3); IS(PRIV_WHY_LEADER_LEFT, 4); IS(PRIV_WHY_GROUP, 5); IS(PRIV_WHY_TEAM, 6);
IS(PRIV_WHY_ARGUMENT, 7); IS(PRIV_WHY_NO_ADD, 8); IS(PRIV_LAYOUT, 1); IS(PRIV_RANGES, 12);
IS(PRIV_DEVICE_RECORDS, 256); IS(PRIV_HOST_RECORDS, 32); IS(PRIV_RECORDS, 288);
IS(PRIV_NAME_SIZE, 64); IS(PRIV_RANGE_UNSTARTED, 0x8000000000000000); IS(PRIV_STAMP_OPENED, 1);
IS(PRIV_STAMP_ARRIVED, 2); IS(PRIV_STAMP_SUM, 3); IS(PRIV_WORLD_REQUEST, 0);
IS(PRIV_WORLD_RELEASE, 16); IS(PRIV_WORLD_SIGNALS, 17); IS(PRIV_EPOCH, 0x100000000);
IS(PRIV_FAILED, 3); IS(PRIV_GRID_CLASSES, 3); IS(PRIV_GRID_COLUMNS, 16); IS(PRIV_GRID_LINES, 128);
IS(PRIV_GRID_POLLED, 4); IS(PRIV_GRID_MAX_BLOCKS, 16777216); IS(PRIV_STAMP_CLASS, 12);
IS(PRIV_STAMP_BITS, 4); IS(PRIV_LSA_SUB_TEAM, 4); IS(PRIV_LSA_EPOCH, 8); IS(PRIV_CPU_STEP, 0);
IS(PRIV_CPU_PAUSE, 1); IS(PRIV_CPU_CLOCK, 2); IS(PRIV_CPU_BLOCK_SYNC, 3);
IS(PRIV_CPU_LANES_SYNC, 4); IS(PRIV_CPU_BALLOT, 5); IS(PRIV_CPU_SHUFFLE, 6); IS(PRIV_CPU_ACTIVE, 7);
IS(PRIV_CPU_RELEASE, 8); IS(PRIV_CPU_ACQUIRE, 9); IS(PRIV_CPU_VERSION, 1);
IS(GRID_STATE_SIZE(1), 32896); IS(GRID_STATE_SIZE(1000), 64768);
IS(TIMEOUT_NOW, 1); IS(FLAG_TRAP, 8);
IS(FLAG_STREAM, 16); IS(PRIV_WAIT_RESET, 20);
IS(FLAG_BY_ADDRESS, 32);
#define TYPE gpusync_device_info
AT(uuid, 176);
#undef TYPE
#define TYPE gpusync_options
GROWS(64, 8); AT(stream, 56);
#undef TYPE
#define TYPE gpusync_launch_options
GROWS(72, 8); AT(cluster, 56);
#undef TYPE
IS(INCLUSIVE, 0); IS(EXCLUSIVE, 1); IS(LOCK_MAX_COUNT, 16777216); IS(LOCK_SESSION_SIZE, 176);
IS(SPIN_SIZE, 208); IS(STORAGE_LOCK_SESSION, 8); IS(STORAGE_SPIN, 9); IS(PRIV_WAIT_WATCH, 16);
IS(PRIV_WAIT_MUTEX, 17); IS(PRIV_WAIT_SEMAPHORE, 18); IS(PRIV_WAIT_LATCH, 19);
IS(PRIV_TYPE_WATCH, 6); IS(PRIV_TYPE_LOCK, 7); IS(PRIV_LOCK_FAILED, 7); IS(PRIV_HELD, 0x40000000000);
#define TYPE gpusync_watch_view
FIXED(32, 8); AT(control, 0); AT(priv_mirror, 8); AT(priv_timeout_ns, 16);
#undef TYPE
#define TYPE gpusync_lock_view
FIXED(64, 8); AT(states, 0); AT(control, 8); AT(count, 16); AT(priv_scope, 20); AT(priv_mirror, 24);
#undef TYPE
#define TYPE gpusync_lock_state
FIXED(16, 8); AT(priv_word, 0); AT(priv_holder, 8);
#undef TYPE

#ifdef HAVE_MPI
#include <gpusync/mpi.h>
#define TYPE gpusync_mpi_options
GROWS(32, 8); AT(size, 0); AT(context, 8); AT(timeout_ns, 16); AT(node, 24); AT(flags, 28);
#undef TYPE
IS(MPI_SHARE_DEVICES, 1);
#endif
// clang-format on
