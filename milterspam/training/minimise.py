"""L-BFGS in single precision. SciPy's spends longer on its own book-keeping than on our loss."""

from collections import deque
from collections.abc import Callable

import numpy as np

from ..model import Floats

_MEMORY = 5
_HALVINGS = 12


def minimise(
    loss: Callable[[Floats], tuple[float, Callable[[], Floats]]], size: int, steps: int
) -> Floats:
    """Starts at zero. `loss` gives its value, and a function that gives its gradient."""
    point = np.zeros(size, np.float32)
    value, gradient_at = loss(point)
    gradient = gradient_at()
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    for _ in range(steps):
        step = _direction(gradient, history)
        for _ in range(_HALVINGS):
            new_value, gradient_at = loss(point + step)
            if new_value < value + 1e-4 * float(gradient @ step):
                break
            step = step / np.float32(3)
        else:
            break
        new_gradient = gradient_at()
        change = new_gradient - gradient
        if (curvature := float(step @ change)) > 0:
            history.append((step, change, curvature))
        point, value, gradient = point + step, new_value, new_gradient
    return point


def _direction(gradient: Floats, history: deque[tuple[Floats, Floats, float]]) -> Floats:
    direction = -gradient
    if not history:
        return direction / np.float32(np.linalg.norm(gradient) + 1e-9)
    shares = []
    for step, change, curvature in reversed(history):
        shares.append(float(step @ direction) / curvature)
        direction -= shares[-1] * change
    _, change, curvature = history[-1]
    direction *= curvature / float(change @ change)
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction += (share - float(change @ direction) / curvature) * step
    return direction
