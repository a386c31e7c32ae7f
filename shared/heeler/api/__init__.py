"""The framework of the HTTP API. It knows no feature: `heeler.host.routes` lists their routers.

A feature's routes use `router`, `calls`, `shapes`, `problems`, `paging`, `streams`, `inbox`, `actions` and
`run_paths`. The host uses `table` and `gate`. `heeler.notify.routes` is a small example.

A route reaches its service through `call.service`, and data only through `call.workspace`. A body is an
`Input` and a reply is a `View`, each with a name that no other router uses. To refuse a request, raise
`Problem(status, detail)`. A `HeelerError` gives 409 unless the router maps it.

The tests in `tests/api/` find every route, check its access rules, and fuzz it. Set `FUZZ_EXAMPLES` for more
requests.
"""
