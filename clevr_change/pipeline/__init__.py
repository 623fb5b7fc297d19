"""Runs the stages in order: plan, caption, render, split, verify, report."""
