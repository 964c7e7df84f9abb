"""Run the folds of many candidates: in this process, in worker processes, or on Dask.

`executor` cuts the candidates into tasks and gathers what comes of them. Wherever a task runs,
`work` performs it with the one interpreter, and `sharing` spares it the steps already done.
"""
