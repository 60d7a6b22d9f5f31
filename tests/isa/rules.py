"""What each target's machine code must contain. Each rule returns whether a kernel obeys it."""

import re
from dataclasses import dataclass

WAIT = r"s_waitcnt .*vmcnt\(0\)"
BARRIER = r"^(s_barrier($|_wait)|bar(rier)?\.(sync|red))"
WRITE = r"^(flat|global)_(store|atomic)|^(@\S+ )?(st|red|atom)\.relaxed\.(gpu|sys)"
READ_MODIFY_WRITE = r"_atomic_|^(@\S+ )?(red|atom)\."
ARRIVAL = r"^(flat|global)_atomic_add|^(@\S+ )?red\.relaxed\.gpu"
PAUSE = r"^s_sleep 1$"
# A slow wait starts by reading the clock.
SLOW = r"s_memrealtime|MSG_RTN_GET_REALTIME|%globaltimer|MARK_FAILING"


@dataclass
class Target:
    """Patterns, for one scope. A fence is a sequence of them."""

    release: list
    acquire: list
    poll: str
    send: str
    every_wave_fences: bool = True
    # A reduction's values go out and come in with no fence, beside its arrival.
    has_values: bool = False


def amd(name, system):
    load, write = r"^(flat|global)_load.* ", r"^(flat|global)_(store|atomic_add)"
    if name == "gfx90a":
        acquire = [WAIT] + ["buffer_invl2"] * system + ["buffer_wbinvl1_vol"]
        return Target(["buffer_wbl2"] * system + [WAIT], acquire, load + "glc", write)
    if name == "gfx942":
        bits = "sc0 sc1$" if system else "(?<!sc0 )sc1$"
        release, acquire = ["buffer_wbl2 " + bits, WAIT], [WAIT, "buffer_inv " + bits]
        return Target(release, acquire, load + bits, write + (".* " + bits) * system)
    if name == "gfx1100":
        acquire = [WAIT, "buffer_gl1_inv", "buffer_gl0_inv"]
        return Target([r"s_waitcnt_vscnt null, 0x0"], acquire, load + "glc", write)
    scope = "scope:SCOPE_SYS" if system else "scope:SCOPE_DEV"
    release = ["global_wb " + scope] * system + [r"s_wait_storecnt\w* 0x0"]
    acquire = [r"s_wait_loadcnt\w* 0x0", "global_inv " + scope]
    return Target(release, acquire, load + scope, write + ".* " + scope)


def nvidia(text, system):
    scope = r"\.sys" if system else r"\.gpu"
    # Targets with no one-sided fence acquire in the poll itself.
    one_sided = "ld.acquire" not in text
    return Target(
        release=[rf"^fence\.(release|acq_rel){scope}"],
        acquire=[rf"^fence\.acquire{scope}"] * one_sided,
        poll=rf"^ld\.relaxed({scope}|\.sys)" if one_sided else rf"^ld\.acquire{scope}",
        send=rf"^(st|red|atom)\.relaxed{scope}",
        every_wave_fences=False,
    )


def advance(done, sequence, line):
    return done + (done < len(sequence) and bool(re.search(sequence[done], line)))


def releases(kernel, target):
    """After the group's barrier, no word is written until the release has been made."""

    def step(state, line):
        barriers, done = state
        if re.search(SLOW, line) or "MARK_READ" in line:
            return None
        if re.search(BARRIER, line):
            return (1, 0) if barriers == 0 else None
        return barriers, advance(done, target.release, line)

    paths = kernel.walk(kernel.find("MARK_WRITTEN"), (0, 0), step)
    sends = guarded = False
    for at, (barriers, done) in paths:
        line = kernel.code[at]
        own_barrier = barriers == 0 and target.every_wave_fences and re.search(BARRIER, line)
        if own_barrier or re.search(ARRIVAL if target.has_values else WRITE, line):
            if done < len(target.release) or (barriers == 0 and not own_barrier):
                return False
            guarded = True
        sends |= bool(re.search(target.send, line))
    return sends and guarded


def healthy_polls(kernel, target):
    """The loads of wait loops before the slow path. On AMD, such a loop also pauses."""
    loads = kernel.reachable(kernel.find("MARK_WRITTEN"), SLOW) & set(kernel.find(target.poll))
    pauses = set(kernel.find(PAUSE))
    loops = {at: kernel.reachable([at], SLOW + "|" + BARRIER) for at in loads}
    return [at for at, loop in loops.items() if at in loop and (not pauses or pauses & loop)]


def acquires(kernel, target):
    """On a healthy path, an acquire and then a barrier come between the last poll and the read."""
    sequence = target.acquire + [BARRIER]
    if target.every_wave_fences:
        sequence += [pattern for pattern in target.acquire if "wait" not in pattern]

    def step(done, line):
        if re.search(SLOW, line) or "MARK_READ" in line:
            return None
        if re.search(BARRIER, line):
            done = min(done, len(target.acquire))
        return 0 if re.search(target.poll, line) else advance(done, sequence, line)

    paths = kernel.walk(healthy_polls(kernel, target), 0, step)
    ends = [done for at, done in paths if "MARK_READ" in kernel.code[at]]
    all_acquire = all(done >= len(target.acquire) + 1 for done in ends)
    return len(sequence) in ends and (all_acquire or target.has_values)


def polls_stay_in_loops(kernel, target):
    """There is a healthy wait loop, and each pause before the slow path leads to such a poll."""
    polls = set(healthy_polls(kernel, target))
    pauses = kernel.reachable(kernel.find("MARK_WRITTEN"), SLOW) & set(kernel.find(PAUSE))
    return bool(polls) and all(polls & kernel.reachable([at], BARRIER) for at in pauses)


def has_no_fence(kernel, target):
    """Nothing on a healthy path is a fence beyond the block."""
    # A block's barrier has waits, and on RDNA drops the nearest cache.
    fences = [step for step in target.release + target.acquire if not re.search("wait|gl0", step)]
    healthy = kernel.reachable(kernel.find("MARK_WRITTEN"), SLOW + "|MARK_READ")
    return not any(healthy & set(kernel.find(fence)) for fence in fences)


def waits_after_write_back(kernel, _):
    """Nothing is written, and no barrier passed, while a buffer_wbl2 is under way."""
    early = kernel.reachable(kernel.find("buffer_wbl2"), WAIT)
    return not any(re.search(WRITE + "|" + BARRIER, kernel.code[at]) for at in early)


def only_loads_and_stores(kernel, _):
    """No read-modify-write comes before the slow path."""
    return not kernel.reachable([0], SLOW) & set(kernel.find(READ_MODIFY_WRITE))
