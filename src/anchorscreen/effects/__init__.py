"""What each perturbation was measured to do."""
