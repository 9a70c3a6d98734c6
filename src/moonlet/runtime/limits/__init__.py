"""Paying for steps, time and memory."""
