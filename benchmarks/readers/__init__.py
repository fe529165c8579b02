"""Whether real files are read whole, judged by other readers."""
