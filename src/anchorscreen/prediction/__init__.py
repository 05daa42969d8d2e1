"""What perturbing an untried gene would do, and how far to trust it."""
