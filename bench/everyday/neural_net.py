"""Teaches a small neural network to tell the inside of a circle from the outside."""

import math
import random


def sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x))


class Layer:
    def __init__(self, inputs: int, outputs: int, chance: random.Random) -> None:
        self.weights = [[chance.gauss(0, 1) for _ in range(inputs)] for _ in range(outputs)]
        self.biases = [0.0] * outputs
        self.inputs: list[float] = []
        self.outputs: list[float] = []

    def forward(self, inputs: list[float]) -> list[float]:
        self.inputs = inputs
        self.outputs = [
            sigmoid(sum(w * x for w, x in zip(row, inputs, strict=False)) + bias)
            for row, bias in zip(self.weights, self.biases, strict=False)
        ]
        return self.outputs

    def backward(self, errors: list[float], rate: float) -> list[float]:
        passed = [0.0] * len(self.inputs)
        for i, row in enumerate(self.weights):
            slope = errors[i] * self.outputs[i] * (1 - self.outputs[i])
            self.biases[i] -= rate * slope
            for j, x in enumerate(self.inputs):
                passed[j] += slope * row[j]
                row[j] -= rate * slope * x
        return passed


def main() -> None:
    chance = random.Random(1)
    layers = [Layer(2, 12, chance), Layer(12, 12, chance), Layer(12, 1, chance)]
    points = [[chance.uniform(-1, 1), chance.uniform(-1, 1)] for _ in range(300)]
    for epoch in range(48):
        right = 0
        for point in points:
            wanted = 1.0 if math.hypot(*point) < 0.75 else 0.0
            values = point
            for layer in layers:
                values = layer.forward(values)
            right += abs(values[0] - wanted) < 0.5
            errors = [values[0] - wanted]
            for layer in reversed(layers):
                errors = layer.backward(errors, 0.5)
        if epoch % 12 == 11:
            print(epoch, right)


main()
