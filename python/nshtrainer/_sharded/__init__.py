"""The adapters to libraries that divide a run's state among its ranks."""
