"""Long or hostile runs: faults, bombs, and a great deal of mail."""
