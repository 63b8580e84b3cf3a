"""Runs tasks in killable worker processes, on this machine or on a Dask cluster, within a memory budget."""
