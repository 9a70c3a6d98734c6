"""Small graphs, built by hand."""

from moonlet.jit import operations as ops
from moonlet.jit.graphs import natural_loops, reverse_postorder
from moonlet.jit.inference import infer
from moonlet.jit.ir import Block, Graph, Node, Snapshot, constant
from moonlet.jit.types import ANY


class Sketch:
    """Nodes go into `block`, and fail back to `snapshot`. An operand that is not a node is a constant."""

    def __init__(self, counts_steps=False):
        self.graph = Graph(is_loop=False, is_yielding=False, counts_steps=counts_steps)
        self.entry = self.block = Block()
        self.checkpoint()

    def checkpoint(self, *held):
        self.snapshot = Snapshot(None, self.graph.function, constant(()), 0, list(enumerate(held)), 0)

    def parameter(self, types=ANY, block=None):
        node = Node(ops.PARAMETER, [])
        node.types = types
        (block or self.entry).parameters.append(node)
        return node

    def emit(self, operation, *operands, detail=None):
        node = Node(operation, [each if type(each) is Node else constant(each) for each in operands], detail)
        infer(node)
        node.snapshot = self.snapshot if operation.needs_snapshot else None
        node.waiting = self.snapshot if operation.raises else None
        self.block.nodes.append(node)
        return node

    def end(self, operation, *operands, targets=()):
        node = self.emit(operation, *operands)
        self.block.targets = list(targets)
        for target in targets:
            target.predecessors.append(self.block)
        return node

    def jump(self, target, *operands):
        """Goes on in `target`."""
        node = self.end(ops.JUMP, *operands, targets=[target])
        self.block = target
        return node

    def branch(self, condition):
        sides = Block(), Block()
        self.end(ops.BRANCH, condition, targets=sides)
        return sides

    def either(self, condition, fill_first, fill_second=lambda: None):
        """An `if`, whose sides the two functions fill. Returns what they return, and goes on after it."""
        merge, made = Block(), []
        for side, fill in zip(self.branch(condition), (fill_first, fill_second), strict=True):
            self.block = side
            made.append(fill())
            self.jump(merge)
        return made

    def loop(self, initial, fill):
        """A loop that carries one value, which `fill` takes and gives anew. Returns it, and goes on after the loop."""
        header = Block()
        carried = self.parameter(block=header)
        self.jump(header, initial)
        self.block, after = self.branch(self.emit(ops.IS_TRUE, self.parameter()))
        self.jump(header, fill(carried))
        self.block = after
        return carried

    def finish(self, result=None):
        self.end(ops.RETURN, result)
        graph = self.graph
        graph.blocks = reverse_postorder(self.entry, lambda block: block.targets)
        graph.loops = natural_loops(graph.blocks, lambda block: block.targets)
        return graph

    def nodes(self):
        return [node for block in self.graph.blocks for node in block.nodes]

    def operations(self):
        return [node.operation for node in self.nodes()]
