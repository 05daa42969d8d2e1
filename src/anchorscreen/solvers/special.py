"""The regularised incomplete beta function, which gives the t and F tests their p-values.

SciPy's own cannot be called from a cached kernel through any public name.
"""

import math

from anchorscreen.solvers.compiled import helper

_CONVERGED = 1e-15
_MOST_TERMS = 10_000  # it takes about √max(a, b), so this covers 10⁸ samples


@helper
def betainc(a: float, b: float, x: float) -> float:
    """I_x(a, b), by the continued fraction of Abramowitz and Stegun 26.5.8."""
    if not 0 < x < 1:
        return x
    mirrored = x > (a + 1) / (a + b + 2)  # the fraction converges quickly only below the mean
    logs = a * math.log(x) + b * math.log1p(-x)
    front = math.exp(logs + math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b))
    if mirrored:
        a, b, x = b, a, 1 - x
    # Successive convergents, with the newer one's denominator scaled to 1.
    older, older_denominator, fraction = 0.0, 1.0, 1.0
    for m in range(_MOST_TERMS):
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        middle, middle_denominator = fraction + odd * older, 1 + odd * older_denominator
        scale = 1 / (middle_denominator + even)
        previous, fraction = fraction, (middle + even * fraction) * scale
        older, older_denominator = middle * scale, middle_denominator * scale
        if abs(fraction - previous) <= _CONVERGED * fraction:
            break
    tail = front * fraction / a
    return 1 - tail if mirrored else tail
