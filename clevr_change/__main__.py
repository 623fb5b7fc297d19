"""Runs the command line for `python -m clevr_change`."""

from clevr_change.cli import main

main()
