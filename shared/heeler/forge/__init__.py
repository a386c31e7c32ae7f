"""The sites that host pull requests, behind one interface.

`port.Forge` gives a reader and a writer with neutral types, such as `Pull`. Only an action may ask for a
writer, and optional abilities are a `Capability`. Every adapter must pass `tests/forge/contract.py`.

The GitHub adapter does not use PyGithub. Even with its retries off, a reply that arrived slowly took 3.5 s
under a time-out of 1 s. It also repeats a request that gets a 202, and reads a body of any size.
"""
