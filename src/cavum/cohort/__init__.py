"""Running one job on many cases, so that a case which fails, hangs or crashes costs that case alone.

`run` is the door. It hands each `task` to a thread of a Dask worker (`cluster`), which passes it on to a process of
its own (`processes`, `child`). There `attempt` compares the `fingerprint` with the stored `record`, and runs the job
if they differ. Only `run` moves results into the output `folder`. `table` and `review` then read them back.
"""
