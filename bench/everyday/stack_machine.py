"""Assembles a small program for a stack machine, and runs it."""

SOURCE = """
        push 0
        store total
        push 1
        store i
outer:  push 1
        store j
inner:  load total
        load i
        load j
        mul
        add
        push 1000003
        mod
        store total
        load j
        push 1
        add
        dup
        store j
        push 400
        less
        jump_if inner
        load i
        push 1
        add
        dup
        store i
        push 700
        less
        jump_if outer
        load total
        halt
"""


def assemble(source: str) -> list[tuple[str, int]]:
    labels: dict[str, int] = {}
    lines: list[list[str]] = []
    for line in source.strip().splitlines():
        label, _, rest = line.rpartition(":")
        if label:
            labels[label] = len(lines)
        lines.append(rest.split())
    variables: dict[str, int] = {}
    code = []
    for name, *operand in lines:
        if name == "push":
            code.append((name, int(operand[0])))
        elif name == "jump_if":
            code.append((name, labels[operand[0]]))
        else:
            code.append((name, variables.setdefault(operand[0], len(variables)) if operand else 0))
    return code


class Machine:
    def __init__(self, code: list[tuple[str, int]]) -> None:
        self.code = code
        self.stack: list[int] = []
        self.memory = [0] * 16
        self.counter = 0
        self.steps = 0

    def push(self, value: int) -> None:
        self.stack.append(value)

    def pop(self) -> int:
        return self.stack.pop()

    def run(self) -> int:
        while True:
            name, operand = self.code[self.counter]
            self.counter += 1
            self.steps += 1
            if name == "push":
                self.push(operand)
            elif name == "load":
                self.push(self.memory[operand])
            elif name == "store":
                self.memory[operand] = self.pop()
            elif name == "dup":
                self.push(self.stack[-1])
            elif name == "jump_if":
                if self.pop():
                    self.counter = operand
            elif name == "halt":
                return self.pop()
            else:
                right, left = self.pop(), self.pop()
                if name == "add":
                    self.push(left + right)
                elif name == "mul":
                    self.push(left * right)
                elif name == "mod":
                    self.push(left % right)
                elif name == "less":
                    self.push(1 if left < right else 0)
                else:
                    raise ValueError(f"no instruction is called {name}")


machine = Machine(assemble(SOURCE))
print(machine.run(), machine.steps)
