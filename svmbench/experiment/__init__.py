"""Plans an experiment's tasks and runs them, on this machine or on a Dask cluster."""
