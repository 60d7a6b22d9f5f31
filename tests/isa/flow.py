"""A kernel's assembly as a graph of instructions, for AMD and PTX alike."""

import re

LABEL = re.compile(r"^([.$\w]+):")
BRANCH = re.compile(r"^(@!?%\w+ )?(bra(?:\.uni)?|s_branch|s_cbranch_\w+) ([.$\w]+)")
END = re.compile(r"^(ret\b|exit\b|s_endpgm|s_setpc_b64 s\[30:31\])")
FAR_BRANCH = re.compile(r"^s_add(?:_co)?_u32 .*\((\.LBB\w+)-\.Lpost_getpc")


class Function:
    def __init__(self, text, name):
        start = re.search(rf"^(?:{name}:|.*\.entry {name}\([^;{{]*\{{)", text, re.M)
        body = re.split(r"^(?:\.Lfunc_end|\}\s*$)", text[start.end():], maxsplit=1, flags=re.M)[0]
        self.code, labels = [], {}
        for line in body.splitlines():
            line = " ".join(re.sub(r";.*|// (?!MARK_).*", "", line).split())
            if label := LABEL.match(line):
                labels[label[1]] = len(self.code)
            elif line and not line.startswith((".", "{", "}")):
                self.code.append(line)
        self.next = [self.successors(at, labels) for at in range(len(self.code))]

    def successors(self, at, labels):
        onward = [at + 1] if at + 1 < len(self.code) else []
        if far := FAR_BRANCH.match(self.code[at]):
            return [labels[far[1]]]
        if branch := BRANCH.match(self.code[at]):
            conditional = branch[1] or "cbranch" in branch[2]
            return [labels[branch[3]]] + (onward if conditional else [])
        return [] if END.match(self.code[at]) else onward

    def find(self, pattern):
        return [at for at, line in enumerate(self.code) if re.search(pattern, line)]

    def walk(self, starts, state, step):
        """Every (place, state) that a path from after `starts` can bring to an instruction.

        step(state, line) gives the next state, or None to end the path.
        """
        seen = set()
        pending = [(after, state) for start in starts for after in self.next[start]]
        while pending:
            at, state = point = pending.pop()
            if point not in seen:
                seen.add(point)
                if (state := step(state, self.code[at])) is not None:
                    pending += [(after, state) for after in self.next[at]]
        return seen

    def reachable(self, starts, avoiding):
        """The places that paths reach. They end at a line that matches `avoiding`."""
        paths = self.walk(starts, 0, lambda _, line: None if re.search(avoiding, line) else 0)
        return {at for at, _ in paths}
