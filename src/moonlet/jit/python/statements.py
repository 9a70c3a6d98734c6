"""Groups nodes into Python statements, and gives their results variables.

CPython's time goes on instructions, so a value that is used once is not stored: it is *fused* into its user.
The rest are coloured with names in one pass, as SSA form allows. Values that flow into one another through
block parameters share a name where they can, so that most jumps copy nothing.
"""

from __future__ import annotations

import re
from functools import lru_cache

from moonlet.jit import operations as ops
from moonlet.jit.frames import Site
from moonlet.jit.ir import Block, Graph, Node, Snapshot
from moonlet.jit.python.templates import needs_proof_of_table, template_of

_PLACEHOLDER = re.compile(r"([$#])(\d+)")
_MAX_FUSED_DEPTH = 12


@lru_cache(maxsize=2000)
def _fusable_operands(template: str) -> frozenset[int]:
    return frozenset(int(index) for mark, index in _PLACEHOLDER.findall(template) if mark == "$")


def _may_be_fused(node: Node, template: str) -> bool:
    return node.uses == 1 and not node.is_pinned and bool(template) and "$r" not in template


class Statement(Site):
    """A node with those fused into it."""

    __slots__ = ("alive_after", "reads", "stretch")

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self.stretch: list[Node] | None = None  # See probes.py.
        # Sets of values, as bit masks.
        self.reads = self.alive_after = 0


class Layout:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.templates: dict[Node, str] = {}
        self.statements = {block: self._fuse(block) for block in graph.blocks}
        self.names: dict[Node, str] = {graph.function: "function"}
        self._bits: dict[Node, int] = {graph.function: 0}
        self._snapshot_reads: dict[Snapshot, int] = {}
        self._name_values(self._find_liveness())

    def _fuse(self, block: Block) -> list[Statement]:
        statements: list[Statement] = []
        # For the nodes since the last effect, going backwards: the statement of each, and how deep it is there.
        open_users: dict[Node | None, tuple[Statement, int]] = {}
        # An earlier read of one of these proves that it is a table, and so must not be put off.
        trusted_tables: set[Node] = set()
        for node in reversed(block.nodes):
            operation = node.operation
            is_proof = bool(operation.rejects_nil) and node.operands[0] in trusted_tables
            if needs_proof_of_table(node):
                trusted_tables.add(node.operands[0])
            is_special = operation is ops.JUMP or operation is ops.ITERATED
            template = self.templates[node] = "" if is_special else template_of(node)
            if operation.writes:
                open_users.clear()
            elif node.user in open_users and not is_proof and _may_be_fused(node, template):
                statement, depth = open_users[node.user]
                user = node.user
                assert user is not None
                if (
                    depth < _MAX_FUSED_DEPTH
                    and user.operands.index(node) in _fusable_operands(self.templates[user])
                    and (node.snapshot is None or statement.snapshot in (None, node.snapshot))
                ):
                    statement.snapshot = statement.snapshot or node.snapshot
                    statement.fused.append(node)
                    open_users[node] = statement, depth + 1
                    continue
            statements.append(Statement(node))
            open_users[node] = statements[-1], 0
        return statements[::-1]

    def _bit(self, node: Node) -> int:
        bit = self._bits.get(node)
        if bit is None:
            bit = self._bits[node] = 1 << len(self._bits)
        return bit

    def _reads_of_snapshot(self, snapshot: Snapshot | None) -> int:
        if snapshot is None:
            return 0
        reads = self._snapshot_reads.get(snapshot)
        if reads is None:
            reads = self._reads_of_snapshot(snapshot.parent)
            for value in snapshot.pinned:
                reads |= self._bit(value)
            self._snapshot_reads[snapshot] = reads
        return reads

    def _find_liveness(self) -> dict[Block, int]:
        """Fill in the statements' sets, and return what is alive at the start of each block."""
        summaries = {}
        for block, statements in self.statements.items():
            reads = defines = 0
            for statement in reversed(statements):
                node, fused = statement.node, statement.fused
                mask = self._reads_of_snapshot(statement.snapshot) | self._reads_of_snapshot(node.waiting)
                for user in (node, *fused) if node.operation is not ops.ITERATED else ():
                    for operand in user.operands:
                        if operand.operation is not ops.CONSTANT and operand not in fused:
                            mask |= self._bit(operand)
                statement.reads = mask
                defined = self._bit(node) if node.uses or node.is_pinned else 0
                reads = reads & ~defined | mask
                defines |= defined
            summaries[block] = reads, defines, sum(map(self._bit, block.parameters))
        alive_in = dict.fromkeys(self.graph.blocks, 0)
        has_changed = True
        while has_changed:
            has_changed = False
            for block in reversed(self.graph.blocks):
                reads, defines, _ = summaries[block]
                alive = 0
                for target in block.targets:
                    alive |= alive_in[target] & ~summaries[target][2]
                self.statements[block][-1].alive_after = alive
                alive = alive & ~defines | reads
                if alive != alive_in[block]:
                    alive_in[block] = alive
                    has_changed = bool(self.graph.loops)
        for statements in self.statements.values():
            alive = statements[-1].alive_after
            for statement in reversed(statements):
                statement.alive_after = alive
                alive = alive & ~self._bits.get(statement.node, 0) | statement.reads
        return alive_in

    def _families(self) -> dict[Node, list[Node]]:
        """The values that are joined by block parameters. Each maps to a list that all its family shares."""
        families: dict[Node, list[Node]] = {}
        for block in self.graph.blocks:
            if block.nodes[-1].operation is ops.JUMP:
                for value, parameter in zip(block.nodes[-1].operands, block.targets[0].parameters, strict=True):
                    family = families.setdefault(parameter, [parameter])
                    if not value.is_constant() and (other := families.get(value, [value])) is not family:
                        family += other
                        families.update(dict.fromkeys(other, family))
        return families

    def _name_values(self, alive_in: dict[Block, int]) -> None:
        families = self._families()
        family_names: dict[int, str] = {}
        holders: dict[str, int] = {}
        temporaries: list[str] = []

        def name(value: Node, alive: int) -> None:
            chosen = None
            if value in families:
                chosen = family_names.setdefault(id(families[value]), f"v{len(family_names)}")
                if holders.get(chosen, 0) & alive:
                    # The rest of the family follows this value to its new name.
                    chosen = family_names[id(families[value])] = f"v{len(holders)}_"
            else:
                chosen = next((each for each in temporaries if not holders[each] & alive), None)
            if chosen is None:
                chosen = f"t{len(temporaries)}"
                temporaries.append(chosen)
            holders[chosen] = holders.get(chosen, 0) | self._bit(value)
            self.names[value] = chosen

        for block in self.graph.blocks:
            together = alive_in[block] | sum(map(self._bit, block.parameters))
            for parameter in block.parameters:
                name(parameter, together)
            for statement in self.statements[block]:
                node = statement.node
                template = self.templates[node]
                if node.uses or node.is_pinned or "$r" in template:
                    alive = statement.alive_after
                    if node.operation is ops.ITERATED:
                        # Python assigns both at once, whether or not the first is still wanted by then.
                        alive |= sum(
                            self._bits.get(each, 0) for each in block.nodes[:2] if each.operation is ops.ITERATED
                        )
                    elif "$r" in template and _sets_result_early(node, template):
                        alive |= statement.reads
                    name(node, alive)


def _sets_result_early(node: Node, template: str) -> bool:
    """Whether operands or snapshots are still needed after the result's variable is first assigned."""
    first_line, _, later_lines = template.partition("\n")
    return ";" in first_line or "#" in later_lines or node.operation.needs_snapshot or node.operation.raises
