"""Tracks a moving point with a Kalman filter: very many numpy calls on tiny arrays."""

import numpy as np


def track(steps: int) -> float:
    motion = np.eye(4) + np.eye(4, k=2) * 0.1
    sensor = np.eye(2, 4)
    state, doubt = np.zeros(4), np.eye(4)
    noise = np.random.default_rng(1).normal(size=(steps, 2))
    miss = 0.0
    for step in range(steps):
        seen = np.array([step * 0.1, np.sin(step / 50)]) + noise[step]
        state = motion @ state
        doubt = motion @ doubt @ motion.T + 0.01 * np.identity(4)
        gain = doubt @ sensor.T @ np.linalg.inv(sensor @ doubt @ sensor.T + np.eye(2))
        surprise = seen - state[:2]
        state += gain.dot(surprise)
        doubt -= gain @ sensor @ doubt
        miss += float(np.abs(surprise).max() + np.sum(surprise**2) + doubt[0, 0])
    return miss / steps


print(round(track(12_000), 6))
