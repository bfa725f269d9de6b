"""Simulated experts, ablations, baselines and the paper's tables."""
