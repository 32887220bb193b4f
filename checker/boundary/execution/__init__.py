"""Start the runs, and choose which to start next. What they show is decided in `verdict`."""
