"""Lets `python -m heeler` stand for `heeler`."""

from heeler.cli.main import main

main()
