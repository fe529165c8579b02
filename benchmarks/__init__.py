"""What the manual reports, measured: speed, accuracy, readers and long runs."""
